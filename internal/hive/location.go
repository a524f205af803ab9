package hive

import (
	"net/url"
	"strings"
)

// sameFolder compares the metastore's spelling of a location with ours. It may have escaped the
// path, dropped the // of a local one, or filled in the default NameNode.
func sameFolder(theirs, ours string) bool {
	theirRoot, theirPath := splitLocation(theirs)
	ourRoot, ourPath := splitLocation(ours)
	unescaped, _ := url.PathUnescape(theirPath)
	return (theirRoot == ourRoot || ourRoot == "hdfs:" && strings.HasPrefix(theirRoot, ourRoot)) && (theirPath == ourPath || unescaped == ourPath)
}

func splitLocation(location string) (root, path string) {
	scheme, path, _ := strings.Cut(location, ":")
	var host string
	if rest, found := strings.CutPrefix(path, "//"); found {
		host, path, _ = strings.Cut(rest, "/")
	}
	return scheme + ":" + host, strings.Trim(path, "/")
}
