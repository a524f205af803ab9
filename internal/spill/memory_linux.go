package spill

import "golang.org/x/sys/unix"

// mapAtOnce saves a fault for each page. Huge pages would too, but in a virtual machine they tend to
// be ones that the host has taken back, which cost five times as much.
const mapAtOnce = unix.MAP_POPULATE
