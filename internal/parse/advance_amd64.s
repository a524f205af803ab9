#include "textflag.h"
#include "go_asm.h"

// NEXT_ANCHOR sets DX to the first anchor from CX on. Without BMI, TZCNT runs as BSF, which will do.
#define NEXT_ANCHOR \
	MOVL    CX, R15;          \
	SHRL    $6, R15;          \
	MOVQ    (R9)(R15*8), AX;  \
	SHRQ    CX, AX;           \
	TZCNTQ  AX, DX;           \
	ADDL    CX, DX;           \
	TESTQ   AX, AX;           \
	CMOVLEQ (R10)(R15*4), DX

// func advance(end *plainEnd, anchors vector.Index, text string, cursors []cursor, spans []span, unsure []int32) (count int)
TEXT ·advance(SB), NOSPLIT, $0-120
	MOVQ end+0(FP), R12
	MOVQ anchors_words+8(FP), R9
	MOVQ anchors_following+16(FP), R10
	MOVQ text_base+24(FP), BX
	MOVQ cursors_base+40(FP), SI
	MOVQ spans_base+64(FP), R11
	MOVL plainEnd_offset(R12), R14
	MOVQ plainEnd_doubts(R12), R13
	MOVQ $0, count+112(FP)
	XORL R8, R8 // the cursor's place
	JMP  resume

anchor:
	MOVL cursor_at(SI), CX
	NEXT_ANCHOR
	CMPL DX, cursor_end(SI)
	JCC  unsure
	MOVL cursor_row(SI), AX
	MOVL CX, span_start(R11)(AX*8)
	MOVL DX, span_end(R11)(AX*8)
	INCL DX
	MOVL DX, cursor_at(SI)
	ADDQ $cursor__size, SI
	INCQ R8

anchors:
	CMPQ R8, cursors_len+48(FP)
	JLT  anchor
	RET

cursor:
	MOVL cursor_at(SI), DI
	LEAL (DI)(R14*1), CX
	NEXT_ANCHOR
	SUBL R14, DX

	MOVL plainEnd_length(R12), CX
	ADDL DX, CX
	CMPL CX, cursor_end(SI)
	JHI  unsure
	MOVQ (BX)(DX*1), AX
	ANDQ plainEnd_mask(R12), AX
	CMPQ AX, plainEnd_word(R12)
	JNE  unsure
	TESTQ R13, R13
	JNZ  doubt

plain:
	MOVL cursor_row(SI), AX
	MOVL DI, span_start(R11)(AX*8)
	MOVL DX, span_end(R11)(AX*8)
	MOVL CX, cursor_at(SI)
	ADDQ $cursor__size, SI
	INCQ R8

more:
	CMPQ R8, cursors_len+48(FP)
	JLT  cursor
	RET

doubt:
	CMPL    DX, DI
	JEQ     unsure
	MOVBLZX -1(BX)(DX*1), AX
	MOVBLZX doubts_before(R13)(AX*1), R15
	MOVL    doubts_distance(R13), AX
	ADDL    DX, AX
	MOVBLZX (BX)(AX*1), AX
	ORB     doubts_after(R13)(AX*1), R15
	JZ      plain

unsure:
	MOVQ unsure_base+88(FP), AX
	MOVQ count+112(FP), CX
	MOVL R8, (AX)(CX*4)
	INCQ count+112(FP)
	ADDQ $cursor__size, SI
	INCQ R8

resume:
	CMPB plainEnd_isAnchor(R12), $0
	JNE  anchors
	JMP  more
