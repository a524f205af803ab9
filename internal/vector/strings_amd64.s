#include "textflag.h"
#include "go_asm.h"

// These kernels load a whole vector for a short string, which is safe within the string's page.
// An empty string may point anywhere, so another address stands in for it.
#define PAGE_MASK $4095
#define LAST_VECTOR_IN_PAGE $4064

// func joinAVX2(dst []byte, strands []Strand, row, rows int) (size, next int)
TEXT ·joinAVX2(SB), NOSPLIT, $0-80
	MOVQ   dst_base+0(FP), DI
	MOVQ   dst_len+8(FP), R8
	LEAQ   -const_joinSlack(DI)(R8*1), R8 // no string may end past this
	MOVQ   strands_base+24(FP), R9
	MOVQ   strands_len+32(FP), R10
	IMULQ  $Strand__size, R10
	ADDQ   R9, R10
	MOVQ   row+48(FP), R11
	MOVQ   rows+56(FP), R12
	SHLQ   $4, R11                        // rows count in string headers
	SHLQ   $4, R12
	MOVQ   DI, R13                        // the end of the last whole row
	CMPQ   R11, R12
	JAE    done
	CMPQ   dst_len+8(FP), $const_joinSlack
	JB     done

row:
	MOVQ R9, BX

cell:
	MOVQ    Strand_Texts(BX), AX
	MOVQ    (AX)(R11*1), SI
	MOVQ    8(AX)(R11*1), CX
	LEAQ    (DI)(CX*1), DX
	CMPQ    DX, R8
	JA      done
	CMPQ    CX, $32
	JA      long
	TESTQ   CX, CX
	CMOVQEQ R9, SI
	MOVL    SI, AX
	ANDL    PAGE_MASK, AX
	CMPL    AX, LAST_VECTOR_IN_PAGE
	JA      bytewise
	VMOVDQU (SI), Y0
	VMOVDQU Y0, (DI)

copied:
	MOVBLZX Strand_After(BX), AX
	MOVB    AX, (DX)
	LEAQ    1(DX), DI
	ADDQ    $Strand__size, BX
	CMPQ    BX, R10
	JB      cell

	MOVQ DI, R13
	ADDQ $16, R11
	CMPQ R11, R12
	JB   row

done:
	VZEROUPPER
	SUBQ dst_base+0(FP), R13
	MOVQ R13, size+64(FP)
	SHRQ $4, R11
	MOVQ R11, next+72(FP)
	RET

// MOVE32 copies the vector at AX and moves on, but never past the string's last vector, at CX.
// Copying that one again costs less than a branch on the length.
#define MOVE32 \
	VMOVDQU (SI)(AX*1), Y0; \
	VMOVDQU Y0, (DI)(AX*1); \
	ADDQ    $32, AX;        \
	CMPQ    AX, CX;         \
	CMOVQHI CX, AX

long:
	SUBQ $32, CX
	XORL AX, AX

three:
	MOVE32
	MOVE32
	MOVE32
	JB      three
	VMOVDQU (SI)(CX*1), Y0
	VMOVDQU Y0, (DI)(CX*1)
	JMP     copied

bytewise:
	DECQ    CX
	JS      copied
	MOVBLZX (SI)(CX*1), AX
	MOVB    AX, (DI)(CX*1)
	JMP     bytewise

// MEMBERS sets the top bit of each byte of Y5 where the byte of Y3 is in the set; see markAVX2.
#define MEMBERS \
	VPSRLW    $4, Y3, Y4; \
	VPAND     Y2, Y4, Y4; \
	VPSHUFB   Y3, Y0, Y5; \
	VPSHUFB   Y4, Y1, Y4; \
	VPAND     Y4, Y5, Y5; \
	VPCMPEQB  Y4, Y5, Y5; \
	VPBLENDVB Y3, Y6, Y5, Y5

// SEARCH32 is to searching what MOVE32 is to copying.
#define SEARCH32 \
	VMOVDQU (SI)(AX*1), Y3; \
	MEMBERS;                \
	VPOR    Y5, Y7, Y7;     \
	ADDQ    $32, AX;        \
	CMPQ    AX, CX;         \
	CMOVQHI CX, AX

// func holdingAVX2(into []int32, texts []string, set *Set) (count int)
TEXT ·holdingAVX2(SB), NOSPLIT, $0-64
	MOVQ           into_base+0(FP), DI
	MOVQ           texts_base+24(FP), BX
	MOVQ           texts_len+32(FP), R8
	MOVQ           set+48(FP), R9
	VBROADCASTI128 Set_byLow(R9), Y0
	MOVQ           $0x8040201008040201, AX
	VMOVQ          AX, X1
	VINSERTI128    $1, X1, Y1, Y1
	VPBROADCASTQ   Set_high(R9), Y6
	MOVL           $0x0f, AX
	VMOVD          AX, X2
	VPBROADCASTB   X2, Y2
	XORL           DX, DX                  // the count
	XORL           R10, R10                // the row
	TESTQ          R8, R8
	JZ             done

text:
	MOVQ      (BX), SI
	MOVQ      8(BX), CX
	CMPQ      CX, $32
	JA        long
	TESTQ     CX, CX
	CMOVQEQ   R9, SI
	MOVL      SI, AX
	ANDL      PAGE_MASK, AX
	CMPL      AX, LAST_VECTOR_IN_PAGE
	JA        backwards
	VMOVDQU   (SI), Y3
	MEMBERS
	VPMOVMSKB Y5, AX
	BZHIL     CX, AX, AX

searched:
	MOVL R10, (DI)(DX*4)
	NEGL AX                                // carries unless it is zero
	ADCQ $0, DX
	ADDQ $16, BX
	INCQ R10
	CMPQ R10, R8
	JB   text

done:
	VZEROUPPER
	MOVQ DX, count+56(FP)
	RET

long:
	SUBQ  $32, CX
	XORL  AX, AX
	VPXOR Y7, Y7, Y7

three:
	SEARCH32
	SEARCH32
	SEARCH32
	JB        three
	VMOVDQU   (SI)(CX*1), Y3
	MEMBERS
	VPOR      Y5, Y7, Y7
	VPMOVMSKB Y7, AX
	JMP       searched

// Near the end of a page, the vector that ends with the string is the safe one.
backwards:
	VMOVDQU   -32(SI)(CX*1), Y3
	MEMBERS
	VPMOVMSKB Y5, AX
	SHLXQ     CX, AX, AX
	SHRQ      $32, AX
	JMP       searched
