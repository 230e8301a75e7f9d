package storage

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

const maxPathLength = 6000

// CleanPath returns the key that a path within a zone is stored under: without
// leading or doubled slashes. A folder's ends in a slash, and the root's is empty.
func CleanPath(path string) (string, error) {
	switch length := utf8.RuneCountInString(path); {
	case !utf8.ValidString(path):
		return "", errors.New("it is not UTF-8")
	case length > maxPathLength:
		return "", fmt.Errorf("it has %d characters, and the limit is %d", length, maxPathLength)
	case strings.ContainsFunc(path, unicode.IsControl):
		return "", errors.New("it has a control character")
	}
	names := strings.FieldsFunc(path, func(r rune) bool { return r == '/' })
	for _, name := range names {
		if name == "." || name == ".." {
			return "", fmt.Errorf("%q cannot be a name", name)
		}
		if strings.Trim(name, " ") != name {
			return "", fmt.Errorf("the name %.100q starts or ends with a space", name)
		}
	}
	key := strings.Join(names, "/")
	if key != "" && strings.HasSuffix(path, "/") {
		key += "/"
	}
	return key, nil
}

// IsFolder reports whether a key is that of a folder, or of the root.
func IsFolder(key string) bool { return key == "" || strings.HasSuffix(key, "/") }

// splitKey returns the key of the folder that holds a file or folder, and its name there.
func splitKey(key string) (folder, name string) {
	key = strings.TrimSuffix(key, "/")
	end := strings.LastIndexByte(key, '/') + 1
	return key[:end], key[end:]
}
