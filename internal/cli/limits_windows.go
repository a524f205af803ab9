package cli

import "math"

func openFileLimit() int { return math.MaxInt32 }
