package parse

import "logkiln/internal/vector"

// advance is advancePlain, for which the compiler runs out of registers. It checks no bounds.
//
//go:noescape
func advance(end *plainEnd, anchors vector.Index, text string, cursors []cursor, spans []span, unsure []int32) (count int)
