// Package s3 tests Bunny Storage's S3 API with AWS's own SDK and CLI. It is a
// module of its own, so that the SDK is no dependency of bunnysim.
package s3
