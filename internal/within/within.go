// Package within says whether a path is a folder or is below it. It follows no link.
package within

import (
	"path/filepath"
	"slices"
)

// Folder reports it for one folder.
func Folder(path, folder string) bool {
	rest, err := filepath.Rel(folder, path)
	return err == nil && filepath.IsLocal(rest)
}

// Any reports it for any of several.
func Any(path string, folders []string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return Folder(path, folder) })
}
