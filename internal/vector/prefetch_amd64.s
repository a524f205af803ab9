#include "textflag.h"

// func prefetch(addresses []uintptr)
TEXT ·prefetch(SB), NOSPLIT, $0-24
	MOVQ addresses_base+0(FP), SI
	MOVQ addresses_len+8(FP), CX
	LEAQ (SI)(CX*8), SI
	NEGQ CX
	JZ   done

address:
	MOVQ       (SI)(CX*8), AX
	PREFETCHT0 (AX)
	INCQ       CX
	JNZ        address

done:
	RET

// func prefetchShares(base unsafe.Pointer, size uintptr, hashes []uint64)
TEXT ·prefetchShares(SB), NOSPLIT, $0-40
	MOVQ base+0(FP), DI
	MOVQ size+8(FP), BX
	MOVQ hashes_base+16(FP), SI
	MOVQ hashes_len+24(FP), CX
	LEAQ (SI)(CX*8), SI
	NEGQ CX
	JZ   done

hash:
	MOVQ       (SI)(CX*8), AX
	MULQ       BX
	PREFETCHT0 (DI)(DX*1)
	INCQ       CX
	JNZ        hash

done:
	RET
