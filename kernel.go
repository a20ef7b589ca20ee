package crc32c

// Kernel returns the name of the kernel chosen at init.
func Kernel() string { return "portable" }

// Kernels returns the names of all kernels that this CPU and build can run.
func Kernels() []string { return []string{"portable"} }

func update(crc uint32, p []byte) uint32 { return updatePortable(crc, p) }

func multiply(a, b uint32) uint32 { return multiplyPortable(a, b) }
