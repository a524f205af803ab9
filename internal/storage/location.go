package storage

import (
	"path"
	"path/filepath"
	"strings"
	"sync"

	"logkiln/internal/usage"
)

// split cuts a location into its root, such as s3://bucket, and its path. A local root is "".
func split(location string) (root, rest string) {
	scheme, afterScheme, found := strings.Cut(location, "://")
	// One letter is a Windows drive.
	if !found || len(scheme) < 2 || strings.ContainsAny(scheme, `/\.`) {
		return "", location
	}
	if scheme == "file" {
		return "", afterScheme
	}
	host, rest, _ := strings.Cut(afterScheme, "/")
	return scheme + "://" + host, "/" + rest
}

// IsLocal reports whether a location is on this machine's file system.
func IsLocal(location string) bool {
	root, _ := split(location)
	return root == ""
}

// Join returns the location of a name within a folder.
func Join(dir string, names ...string) string {
	root, rest := split(dir)
	if root != "" {
		return root + path.Join(rest, path.Join(names...))
	}
	// Cleaning link/.. away would name another folder than the system opens.
	if strings.Contains(rest, "..") {
		return strings.TrimSuffix(rest, string(filepath.Separator)) + string(filepath.Separator) + filepath.Join(names...)
	}
	return filepath.Join(rest, filepath.Join(names...))
}

// Base returns a location's last name.
func Base(location string) string {
	root, rest := split(location)
	if root == "" {
		return filepath.Base(rest)
	}
	return path.Base(root + rest)
}

// Absolute returns a location that means the same from any working folder.
func Absolute(location string) (string, error) {
	root, rest := split(location)
	if root == "" {
		return filepath.Abs(rest)
	}
	return root + path.Clean(rest), nil
}

// remotes holds a func() (store, error) for each root, so that a process connects to it once.
var remotes sync.Map

func resolve(location string) (store, string, error) {
	root, rest := split(location)
	if root == "" {
		return local{}, rest, nil
	}
	once, _ := remotes.LoadOrStore(root, sync.OnceValues(func() (store, error) { return connect(root) }))
	s, err := once.(func() (store, error))()
	if err != nil {
		// A server that is down now may be up when serve looks again.
		remotes.Delete(root)
	}
	return s, path.Clean(rest), err
}

func connect(root string) (s store, err error) {
	scheme, host, _ := strings.Cut(root, "://")
	switch {
	case strings.Contains(host, "@"):
		return nil, usage.Errorf("a %s:// location takes no user or key; set HADOOP_USER_NAME, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY", scheme)
	case scheme == "hdfs":
		s, err = connectHDFS(host)
	case scheme == "s3" || scheme == "s3a":
		s, err = connectS3(host)
	default:
		return nil, usage.Errorf("%s:// is not a place for files; use a local path, hdfs:// or s3://", scheme)
	}
	return s, failure("reach", root, err)
}
