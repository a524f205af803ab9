package storage

import (
	"io/fs"
	"os"
)

// keepOwner does nothing: on Windows a file takes its access list from its folder.
func keepOwner(*os.File, fs.FileInfo) {}
