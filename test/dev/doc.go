// Package dev tests daily work from outside: bunnysim dev, Compose files, the data commands, and the tutorial.
package dev
