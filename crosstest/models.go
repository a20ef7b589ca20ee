package main

// A system is an operating system and an architecture. All of the module is built and
// vetted for it, and then tested on its models.
type system struct {
	name   string
	models []model
}

// A model is a CPU to test on, with the kernel that it must choose and those that it must run.
type model struct {
	name, exec    string
	packages      string
	chooses, runs string
}

// Emulation is slow, so a model tests only the packages that it could tell something new about.
const (
	// everything is for one model each of arm64, big-endian, 32 bits, and no real files.
	everything = "./..."
	// assembly is for the models on which the envelope or the merge picks other code.
	assembly = ". ./envelope/... ./run/..."
	// kernels is for those that differ from these only in their CRC kernel.
	kernels = ". ./crc32"
)

// systems are listed slowest first. No file of the module depends on both the operating
// system and the architecture, so each of those needs to appear only once.
var systems = []system{
	{"linux/arm64", []model{
		{"arm64 max", "qemu-aarch64 -cpu max", everything, "pmull", "portable crc pmull eor3"},
		{"arm64 neoverse-n1", "qemu-aarch64 -cpu neoverse-n1", kernels, "pmull", "portable crc pmull"},
		{"arm64 without PMULL", "qemu-aarch64 -cpu max -E GODEBUG=cpu.pmull=off", kernels, "crc", "portable crc"},
		{"arm64 without CRC32", "qemu-aarch64 -cpu max -E GODEBUG=cpu.crc32=off", kernels, "portable", "portable"},
	}},
	{"linux/s390x", []model{
		{"s390x", "qemu-s390x", everything, "vxe2", "portable vx vxe2"},
		{"s390x without VXE2", "qemu-s390x -cpu qemu,vxeh2=off", kernels, "vx", "portable vx"},
	}},
	{"linux/amd64", []model{
		{"amd64 qemu64", "qemu-x86_64 -cpu qemu64", assembly, "portable", "portable"},
		{"amd64 Nehalem", "qemu-x86_64 -cpu Nehalem", kernels, "sse42", "portable sse42"},
		{"amd64 Westmere", "qemu-x86_64 -cpu Westmere", kernels, "pclmul", "portable sse42 pclmul"},
		{"amd64 Haswell", "qemu-x86_64 -cpu Haswell,check=off", assembly, "pclmul", "portable sse42 pclmul"},
	}},
	{"js/wasm", []model{{"wasm", "node", everything, "portable", "portable"}}},
	{"linux/386", []model{{"386", "", everything, "portable", "portable"}}},
	{"linux/ppc64le", []model{
		{"ppc64le POWER10", "qemu-ppc64le -cpu power10", kernels, "power9", "portable power8 power9"},
		{"ppc64le POWER8", "qemu-ppc64le -cpu power8", kernels, "power8", "portable power8"},
	}},
	{"linux/loong64", []model{
		{"loong64", "qemu-loongarch64", kernels, "crcc", "portable crcc"},
		{"loong64 without CRC32", "qemu-loongarch64 -E GODEBUG=cpu.crc32=off", kernels, "portable", "portable"},
	}},
	{"linux/riscv64", []model{{"riscv64", "qemu-riscv64", kernels, "portable", "portable"}}},
	{"darwin/arm64", nil},
	{"windows/amd64", nil},
	{"freebsd/amd64", nil},
}
