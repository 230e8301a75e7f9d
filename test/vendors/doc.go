// Package vendors tests that a cloud plugs in with one package and one line.
package vendors
