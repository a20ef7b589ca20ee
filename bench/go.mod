module github.com/crc32c/crc32c/bench

go 1.26.0

require (
	github.com/klauspost/cpuid/v2 v2.4.2
	github.com/crc32c/crc32c v0.0.0
)

require (
	github.com/minio/sha256-simd v1.0.1 // indirect
	golang.org/x/sys v0.51.0 // indirect
)

replace github.com/crc32c/crc32c => ../
