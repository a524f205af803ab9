#include "textflag.h"

// func findAVX512(into []int32, texts []string, c byte)
TEXT ·findAVX512(SB), NOSPLIT, $0-49
	MOVQ         into_base+0(FP), DI
	MOVQ         texts_base+24(FP), SI
	MOVQ         texts_len+32(FP), CX
	MOVBLZX      c+48(FP), AX
	VPBROADCASTB AX, Z0
	MOVQ         $-1, R8
	MOVL         $64, R9
	TESTQ        CX, CX
	JZ           done

text:
	MOVQ    (SI), BX
	MOVQ    8(SI), R10
	TESTQ   R10, R10
	CMOVQEQ SI, BX   // an empty text may point to no page, which is safe but very slow
	XORL    R11, R11 // how many bytes have been searched

block:
	// Bytes outside the mask are not loaded, and so cannot fault.
	MOVQ     R10, DX
	SUBQ     R11, DX
	CMPQ     DX, R9
	CMOVQHI  R9, DX
	BZHIQ    DX, R8, AX
	KMOVQ    AX, K1
	VPCMPEQB (BX)(R11*1), Z0, K1, K2
	KMOVQ    K2, AX
	TZCNTQ   AX, AX
	ADDQ     AX, R11
	MOVQ     R11, DX
	SUBQ     R10, DX
	SHLQ     $57, AX // its top bit says that the byte was not found
	TESTQ    AX, DX
	JS       block

	CMPQ    R11, R10
	CMOVQHI R10, R11
	MOVL    R11, (DI)
	ADDQ    $4, DI
	ADDQ    $16, SI
	DECQ    CX
	JNZ     text

done:
	VZEROUPPER
	RET

// TRY64 tries up to 64 of the CX places from BX on, by the literal's first, middle and last byte.
#define TRY64 \
	MOVL     $64, AX;                 \
	CMPQ     CX, AX;                  \
	CMOVQLT  CX, AX;                  \
	BZHIQ    AX, R11, R15;            \
	KMOVQ    R15, K1;                 \
	VPCMPEQB (BX), Z0, K1, K1;        \
	VPCMPEQB (BX)(R12*1), Z1, K1, K1; \
	VPCMPEQB (BX)(R13*1), Z2, K1, K1; \
	KORQ     K1, K2, K2;              \
	ADDQ     AX, BX;                  \
	SUBQ     AX, CX

// func mayContainAVX512(into []int32, texts []string, rows []int32, literal string) (count int)
TEXT ·mayContainAVX512(SB), NOSPLIT, $0-96
	MOVQ         into_base+0(FP), DI
	MOVQ         texts_base+24(FP), SI
	MOVQ         rows_base+48(FP), R8
	MOVQ         rows_len+56(FP), R9
	MOVQ         literal_base+72(FP), AX
	MOVQ         literal_len+80(FP), R13
	MOVQ         R13, R12
	SHRQ         $1, R12
	DECQ         R13
	VPBROADCASTB (AX), Z0
	VPBROADCASTB (AX)(R12*1), Z1
	VPBROADCASTB (AX)(R13*1), Z2
	MOVQ         $-1, R11
	XORL         R10, R10 // stays zero
	XORL         DX, DX   // the count
	LEAQ         (R8)(R9*4), R8
	NEGQ         R9
	JZ           done

text:
	MOVL    (R8)(R9*4), AX
	MOVL    AX, (DI)(DX*4)
	SHLQ    $4, AX
	MOVQ    (SI)(AX*1), BX
	MOVQ    8(SI)(AX*1), CX
	SUBQ    R13, CX
	CMOVQLE R10, CX
	CMOVQLE SI, BX
	KXORQ   K2, K2, K2

places:
	TRY64
	TRY64
	JNZ   places
	KMOVQ K2, AX
	NEGQ  AX // carries unless it is zero
	ADCQ  $0, DX
	INCQ  R9
	JNZ   text

done:
	VZEROUPPER
	MOVQ DX, count+88(FP)
	RET
