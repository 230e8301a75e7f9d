// Package storage tests Bunny Storage's file API and the image registry from outside. S3 is tested in test/s3.
package storage
