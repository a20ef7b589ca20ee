//go:build cgo && unix

package isal

/*
#cgo linux LDFLAGS: -ldl
#include <dlfcn.h>
#include <stdint.h>

typedef struct { int64_t offset, length; } buffer;

static unsigned (*iscsi)(unsigned char *, int, unsigned);

static int load(void) {
	void *library = dlopen("libisal.so.2", RTLD_NOW);
	if (!library) library = dlopen("libisal.2.dylib", RTLD_NOW);
	if (library) iscsi = dlsym(library, "crc32_iscsi");
	return iscsi != 0;
}

static uint32_t sum(unsigned char *arena, buffer *buffers, int64_t mask, int64_t first, int64_t n) {
	uint32_t total = 0;
	for (int64_t i = first; i < first + n; i++) {
		buffer s = buffers[i & mask];
		total += ~iscsi(arena + s.offset, s.length, ~0u);
	}
	return total;
}
*/
import "C"

import "unsafe"

// Load returns ISA-L's Sum, or nil if the library is not installed.
func Load() Sum {
	if C.load() == 0 {
		return nil
	}
	return func(arena []byte, buffers []Buffer, first, n int) uint32 {
		return uint32(C.sum((*C.uchar)(&arena[0]), (*C.buffer)(unsafe.Pointer(&buffers[0])),
			C.int64_t(len(buffers)-1), C.int64_t(first), C.int64_t(n)))
	}
}
