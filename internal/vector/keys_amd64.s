#include "textflag.h"
#include "go_asm.h"

// These kernels load under a mask, and bytes outside it cannot fault.

// func packAVX512(into [][2]uint64, texts []string, rows, longer []int32) (count int)
TEXT ·packAVX512(SB), NOSPLIT, $0-104
	MOVQ into_base+0(FP), DI
	MOVQ texts_base+24(FP), SI
	MOVQ rows_base+48(FP), R8
	MOVQ rows_len+56(FP), R9
	MOVQ longer_base+72(FP), R10
	MOVQ $-1, R11
	MOVL $const_MaxPacked, R12
	XORL DX, DX // the count
	LEAQ (R8)(R9*4), R8
	NEGQ R9
	JZ   done

text:
	MOVL       (R8)(R9*4), AX
	MOVL       AX, (R10)(DX*4)
	SHLQ       $4, AX
	MOVQ       (SI)(AX*1), BX
	MOVQ       8(SI)(AX*1), CX
	CMPQ       R12, CX
	ADCQ       $0, DX
	BZHIL      CX, R11, R13
	CMOVQEQ    SI, BX // an empty text may point to no page, which is safe but very slow
	KMOVW      R13, K1
	VMOVDQU8.Z (BX), K1, X0
	INCL       CX
	VPINSRB    $15, CX, X0, X0
	VMOVDQU    X0, (DI)(AX*1)
	INCQ       R9
	JNZ        text

done:
	MOVQ DX, count+96(FP)
	RET

// MIX takes the bytes of Z2 into the four hashes in Z1.
#define MIX \
	VPXORQ  Z2, Z1, Z1; \
	VAESENC Z0, Z1, Z1; \
	VAESENC Z0, Z1, Z1; \
	VAESENC Z0, Z1, Z1

// func hashAVX512(into []uint64, texts []string, rows []int32, seed *[8]uint64)
TEXT ·hashAVX512(SB), NOSPLIT, $0-80
	MOVQ      into_base+0(FP), DI
	MOVQ      texts_base+24(FP), SI
	MOVQ      rows_base+48(FP), R8
	MOVQ      rows_len+56(FP), R9
	MOVQ      $-1, R11
	MOVQ      seed+72(FP), AX
	VMOVDQU64 (AX), Z0
	LEAQ      (R8)(R9*4), R8
	LEAQ      (DI)(R9*8), DI
	NEGQ      R9
	JZ        done

text:
	MOVL         (R8)(R9*4), AX
	SHLQ         $4, AX
	MOVQ         (SI)(AX*1), BX
	MOVQ         8(SI)(AX*1), CX
	VPBROADCASTQ 8(SI)(AX*1), Z1
	VAESENC      Z0, Z1, Z1
	CMPQ         CX, $64
	JA           long

last:
	BZHIQ      CX, R11, AX
	KMOVQ      AX, K1
	VMOVDQU8.Z (BX), K1, Z2
	MIX
	VEXTRACTI64X4 $1, Z1, Y2
	VPXOR         Y2, Y1, Y1
	VEXTRACTI128  $1, Y1, X2
	VPXOR         X2, X1, X1
	VMOVQ         X1, (DI)(R9*8)
	INCQ          R9
	JNZ           text

done:
	VZEROUPPER
	RET

long:
	VMOVDQU64 (BX), Z2
	MIX
	ADDQ      $64, BX
	SUBQ      $64, CX
	CMPQ      CX, $64
	JA        long
	JMP       last

// func differingAVX512(into []int32, others, texts []string, rows []int32) (count int)
TEXT ·differingAVX512(SB), NOSPLIT, $0-104
	MOVQ into_base+0(FP), DI
	MOVQ others_base+24(FP), R10
	MOVQ texts_base+48(FP), SI
	MOVQ rows_base+72(FP), R8
	MOVQ rows_len+80(FP), R9
	MOVQ $-1, R11
	XORL DX, DX   // the count
	XORL R12, R12 // the place
	TESTQ R9, R9
	JZ   done

text:
	MOVL    (R8)(R12*4), AX
	SHLQ    $4, AX
	MOVQ    (SI)(AX*1), BX
	MOVQ    8(SI)(AX*1), CX
	MOVQ    (R10), R13
	MOVQ    8(R10), R15
	SUBQ    CX, R15  // not zero once they are known to differ
	CMOVQNE BX, R13  // so that nothing past the other text is read
	CMPQ    CX, $64
	JA      long

last:
	BZHIQ      CX, R11, AX
	KMOVQ      AX, K1
	VMOVDQU8.Z (BX), K1, Z0
	VPCMPB     $4, (R13), Z0, K1, K2
	KMOVQ      K2, AX
	MOVL       R12, (DI)(DX*4)
	ORQ        R15, AX
	NEGQ       AX // carries unless it is zero
	ADCQ       $0, DX
	ADDQ       $16, R10
	INCQ       R12
	CMPQ       R12, R9
	JB         text

done:
	VZEROUPPER
	MOVQ DX, count+96(FP)
	RET

long:
	VMOVDQU64 (BX), Z0
	VPCMPB    $4, (R13), Z0, K2
	KMOVQ     K2, AX
	ORQ       AX, R15
	ADDQ      $64, BX
	ADDQ      $64, R13
	SUBQ      $64, CX
	CMPQ      CX, $64
	JA        long
	JMP       last
