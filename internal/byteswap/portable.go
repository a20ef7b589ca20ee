//go:build purego || !(amd64 || arm64)

package byteswap

func swap(dst, src []byte, width int) { swapPortable(dst, src, width) }
