// Package cdn_test visits apps through the CDN of a whole server.
package cdn_test
