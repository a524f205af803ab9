#include "textflag.h"
#include "go_asm.h"

// A byte is in a set where Set.byLow[its low half] has the bit that byHigh[its high half] names.
DATA byHigh<>+0(SB)/8, $0x8040201008040201
DATA byHigh<>+8(SB)/8, $0
GLOBL byHigh<>(SB), RODATA|NOPTR, $16

DATA counting<>+0(SB)/8, $0x0706050403020100
DATA counting<>+8(SB)/8, $0x0f0e0d0c0b0a0908
DATA counting<>+16(SB)/8, $0x1716151413121110
DATA counting<>+24(SB)/8, $0x1f1e1d1c1b1a1918
DATA counting<>+32(SB)/8, $0x2726252423222120
DATA counting<>+40(SB)/8, $0x2f2e2d2c2b2a2928
DATA counting<>+48(SB)/8, $0x3736353433323130
DATA counting<>+56(SB)/8, $0x3f3e3d3c3b3a3938
GLOBL counting<>(SB), RODATA|NOPTR, $64

// MARK_ONE and MARK_ANY store word N of the marks, for a set of one byte and for any set.
#define MARK_ONE(N) \
	VPCMPEQB (N*64)(SI), Z0, K1; \
	KMOVQ    K1, (N*8)(DI)

#define MARK_ANY(N) \
	VMOVDQU64  (N*64)(SI), Z3;    \
	VMOVDQA64  Z3, Z4;            \
	VPERMI2B   Z1, Z0, Z4;        \
	VPTERNLOGQ $0xca, Z4, Z2, Z3; \ // by each byte's top bit: high, or what the table has
	VPMOVB2M   Z3, K1;            \
	KMOVQ      K1, (N*8)(DI)

#define MARK_GROUP(MARK) \
	MARK(0); MARK(1); MARK(2); MARK(3); MARK(4); MARK(5); MARK(6); MARK(7); \
	ADDQ $(const_groupWords*64), SI; \
	ADDQ $(const_groupWords*8), DI;  \
	CMPQ DI, CX

// func markAVX512(words []uint64, text []byte, set *Set) (count int)
TEXT ·markAVX512(SB), NOSPLIT, $0-64
	MOVQ         words_base+0(FP), DI
	MOVQ         words_len+8(FP), CX
	LEAQ         (DI)(CX*8), CX
	MOVQ         text_base+24(FP), SI
	MOVQ         set+48(FP), AX
	VPBROADCASTB Set_only(AX), Z0
	CMPB         Set_only(AX), $0
	JNE          one
	VMOVDQU64    Set_ascii(AX), Z0
	VMOVDQU64    Set_ascii+64(AX), Z1
	VPBROADCASTQ Set_high(AX), Z2

any:
	MARK_GROUP(MARK_ANY)
	JB  any
	JMP marked

one:
	MARK_GROUP(MARK_ONE)
	JB one

marked:
	MOVQ   words_base+0(FP), DI
	VPXORQ Z0, Z0, Z0

count:
	VPOPCNTQ (DI), Z1
	VPADDQ   Z1, Z0, Z0
	ADDQ     $64, DI
	CMPQ     DI, CX
	JB       count

	VEXTRACTI64X4 $1, Z0, Y1
	VPADDQ        Y1, Y0, Y0
	VEXTRACTI128  $1, Y0, X1
	VPADDQ        X1, X0, X0
	VPSRLDQ       $8, X0, X1
	VPADDQ        X1, X0, X0
	VMOVQ         X0, count+56(FP)
	VZEROUPPER
	RET

// MARK32 leaves in OUT a bit for each of the 32 bytes at OFFSET(SI).
#define MARK32(OFFSET, OUT) \
	VMOVDQU   OFFSET(SI), Y3; \
	VPSRLW    $4, Y3, Y4;     \
	VPAND     Y2, Y4, Y4;     \
	VPSHUFB   Y3, Y0, Y5;     \
	VPSHUFB   Y4, Y1, Y4;     \
	VPAND     Y4, Y5, Y5;     \
	VPCMPEQB  Y4, Y5, Y5;     \
	VPBLENDVB Y3, Y6, Y5, Y5; \
	VPMOVMSKB Y5, OUT

// func markAVX2(words []uint64, text []byte, set *Set) (count int)
TEXT ·markAVX2(SB), NOSPLIT, $0-64
	MOVQ           words_base+0(FP), DI
	MOVQ           words_len+8(FP), CX
	MOVQ           text_base+24(FP), SI
	MOVQ           set+48(FP), AX
	VBROADCASTI128 Set_byLow(AX), Y0
	VBROADCASTI128 byHigh<>(SB), Y1
	VPBROADCASTQ   Set_high(AX), Y6
	MOVL           $0x0f, AX
	VMOVD          AX, X2
	VPBROADCASTB   X2, Y2
	XORQ           DX, DX

block:
	MARK32(0, AX)
	MARK32(32, BX)
	SHLQ    $32, BX
	ORQ     BX, AX
	MOVQ    AX, (DI)
	POPCNTQ AX, AX
	ADDQ    AX, DX
	ADDQ    $64, SI
	ADDQ    $8, DI
	DECQ    CX
	JNZ     block

	VZEROUPPER
	MOVQ DX, count+56(FP)
	RET

// func positionsAVX512(into []uint32, words []uint64)
TEXT ·positionsAVX512(SB), NOSPLIT, $0-48
	MOVQ         into_base+0(FP), DI
	MOVQ         words_base+24(FP), SI
	MOVQ         words_len+32(FP), CX
	VMOVDQU64    counting<>(SB), Z0
	VPXORQ       Z1, Z1, Z1            // the position of the word's first byte
	MOVL         $64, AX
	VPBROADCASTD AX, Z2

word:
	MOVQ        (SI), AX
	KMOVQ       AX, K1
	POPCNTQ     AX, AX
	VMOVDQA64   Z0, Z3     // merging into a fresh copy avoids a false dependency on AMD
	VPCOMPRESSB Z0, K1, Z3
	MOVQ        DI, BX
	LEAQ        (DI)(AX*4), DI

sixteen:
	VPMOVZXBD X3, Z4
	VPADDD    Z1, Z4, Z4
	VMOVDQU32 Z4, (BX)
	VALIGND   $4, Z3, Z3, Z3
	ADDQ      $64, BX
	CMPQ      BX, DI
	JB        sixteen

	VPADDD Z2, Z1, Z1
	ADDQ   $8, SI
	DECQ   CX
	JNZ    word

	VZEROUPPER
	RET

// GROUP_CONSTANTS sets Y0 to where each word of the first group begins, Y1 to a group's bytes, and
// Z2 to ones.
#define GROUP_CONSTANTS \
	VPMOVZXBD    counting<>(SB), Y0;           \
	VPSLLD       $6, Y0, Y0;                   \
	MOVL         $(const_groupWords*64), AX;   \
	VPBROADCASTD AX, Y1;                       \
	VPTERNLOGD   $0xff, Z2, Z2, Z2

// FIRST_MARKS sets Y5 to the first position in each word of Z3, K1 to the words that have one,
// and Z4 to one less than each word.
#define FIRST_MARKS \
	VPTESTMQ Z3, Z3, K1; \
	VPADDQ   Z2, Z3, Z4; \
	VPANDNQ  Z4, Z3, Z5; \
	VPOPCNTQ Z5, Z5;     \
	VPMOVQD  Z5, Y5;     \
	VPADDD   Y0, Y5, Y5

// func sparsePositionsAVX512(into []uint32, words []uint64)
TEXT ·sparsePositionsAVX512(SB), NOSPLIT, $0-48
	MOVQ into_base+0(FP), DI
	MOVQ words_base+24(FP), SI
	MOVQ words_len+32(FP), CX
	LEAQ (SI)(CX*8), CX
	GROUP_CONSTANTS

group:
	VMOVDQU64   (SI), Z3
	FIRST_MARKS
	VPTESTMQ    Z3, Z4, K2
	KMOVW       K1, AX
	KORTESTW    K2, K2
	JNZ         crowded
	VPCOMPRESSD Y5, K1, Y5
	VMOVDQU     Y5, (DI)
	POPCNTL     AX, AX
	LEAQ        (DI)(AX*4), DI

next:
	VPADDD Y1, Y0, Y0
	ADDQ   $64, SI
	CMPQ   SI, CX
	JB     group
	VZEROUPPER
	RET

// Some word has several marks, so each word that has any is taken by itself.
crowded:
	TZCNTL AX, R8
	MOVQ   (SI)(R8*8), BX
	VMOVD  X0, DX
	SHLL   $6, R8
	ADDL   R8, DX

mark:
	TZCNTQ BX, R8
	ADDL   DX, R8
	MOVL   R8, (DI)
	ADDQ   $4, DI
	BLSRQ  BX, BX
	JNZ    mark
	BLSRL  AX, AX
	JNZ    crowded
	JMP    next

// func followAVX512(following []uint32, words []uint64)
TEXT ·followAVX512(SB), NOSPLIT, $0-48
	MOVQ         following_base+0(FP), DI
	MOVQ         words_base+24(FP), SI
	MOVQ         words_len+32(FP), CX
	GROUP_CONSTANTS
	SHLQ         $6, CX
	VPBROADCASTD CX, Y6
	VPADDD       Y6, Y0, Y0
	SHRQ         $6, CX
	VMOVDQA      Y2, Y6     // the first position after the group

group:
	VPSUBD    Y1, Y0, Y0
	VMOVDQU64 -64(SI)(CX*8), Z3
	FIRST_MARKS
	VPBLENDMD Y5, Y2, K1, Y5

	// Each word takes the least position of its own and the later words'.
	VALIGND $1, Y5, Y2, Y4
	VPMINUD Y4, Y5, Y5
	VALIGND $2, Y5, Y2, Y4
	VPMINUD Y4, Y5, Y5
	VALIGND $4, Y5, Y2, Y4
	VPMINUD Y4, Y5, Y5

	VALIGND      $1, Y5, Y2, Y4
	VPMINUD      Y6, Y4, Y4
	VMOVDQU      Y4, -32(DI)(CX*4)
	VPBROADCASTD X5, Y5
	VPMINUD      Y5, Y6, Y6
	SUBQ         $const_groupWords, CX
	JNZ          group
	VZEROUPPER
	RET

// STORE writes the position of AX's lowest bit and clears it. With no bit left it writes a
// value that a later store replaces, which costs less than a branch.
#define STORE(OFFSET) \
	TZCNTQ AX, R8;         \
	BLSRQ  AX, AX;         \
	ADDL   DX, R8;         \
	MOVL   R8, OFFSET(BX)

// func positionsBMI(into []uint32, words []uint64)
TEXT ·positionsBMI(SB), NOSPLIT, $0-48
	MOVQ into_base+0(FP), DI
	MOVQ words_base+24(FP), SI
	MOVQ words_len+32(FP), CX
	XORL DX, DX                // the position of the word's first byte

word:
	MOVQ    (SI), AX
	POPCNTQ AX, R8
	MOVQ    DI, BX
	LEAQ    (DI)(R8*4), DI
	STORE(0)
	STORE(4)
	TESTQ   AX, AX
	JZ      next

six:
	STORE(8)
	STORE(12)
	STORE(16)
	STORE(20)
	STORE(24)
	STORE(28)
	ADDQ  $24, BX
	TESTQ AX, AX
	JNZ   six

next:
	ADDL $64, DX
	ADDQ $8, SI
	DECQ CX
	JNZ  word
	RET

// func followBMI(following []uint32, words []uint64)
TEXT ·followBMI(SB), NOSPLIT, $0-48
	MOVQ following_base+0(FP), DI
	MOVQ words_base+24(FP), SI
	MOVQ words_len+32(FP), CX
	MOVQ CX, BX
	SHLQ $6, BX // the position after the word
	MOVL $-1, DX

word:
	MOVL    DX, -4(DI)(CX*4)
	SUBQ    $64, BX
	TZCNTQ  -8(SI)(CX*8), AX // sets the carry for an empty word
	LEAL    (AX)(BX*1), AX
	CMOVLCC AX, DX
	DECQ    CX
	JNZ     word
	RET
