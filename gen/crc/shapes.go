package crc

// A Stripe is the unit that input is cut into: vector rows, followed by 8-byte
// words for the CRC instruction. Their ratio balances the two kinds of unit.
type Stripe struct {
	Rows, Words int
}

// A Shape is the parameters of a kernel.
type Shape struct {
	Middle Stripe // for lengths below LongFrom; unused by kernels without vectors

	LongFrom int
	Long     Stripe
	Depth    int  // stripes in a round of the long loop
	Affine   bool // fold with GFNI, not with carry-less multiplies

	// How far ahead to prefetch, or 0 not to. Far is for lengths from farFrom.
	Near, Far int
}

// Shapes holds each kernel's shape. Those of sse42, pclmul, avx2 and avx512 come
// from models of the cores that choose them, as do all for arm64 and s390x.
// That of gfni was measured on Zen 5. See docs/changing-a-kernel.md.
var Shapes = map[string]Shape{
	"sse42":  {LongFrom: 384, Long: Stripe{0, 16}, Depth: 3, Near: 1024, Far: 2048},
	"pclmul": {Middle: Stripe{2, 8}, LongFrom: 1024, Long: Stripe{2, 8}, Depth: 3, Near: 1024, Far: 2048},
	"avx2":   {Middle: Stripe{2, 8}, LongFrom: 1536, Long: Stripe{2, 8}, Depth: 3, Near: 1024, Far: 2048},
	"avx512": {Middle: Stripe{2, 4}, LongFrom: 2048, Long: Stripe{3, 8}, Depth: 2, Near: 1024, Far: 4096},
	"gfni":   {Middle: Stripe{1, 8}, LongFrom: 2368, Long: Stripe{2, 8}, Depth: 4, Affine: true, Near: 1536, Far: 4096},

	"crc":   {LongFrom: 480, Long: Stripe{0, 20}, Depth: 3},
	"pmull": {Middle: Stripe{4, 8}, LongFrom: 1024, Long: Stripe{4, 12}, Depth: 2},
	"eor3":  {Middle: Stripe{4, 8}, LongFrom: 1024, Long: Stripe{6, 6}, Depth: 2},

	"vx":   {Middle: Stripe{1, 0}, LongFrom: 128, Long: Stripe{8, 0}, Depth: 1},
	"vxe2": {Middle: Stripe{1, 0}, LongFrom: 128, Long: Stripe{8, 0}, Depth: 1},
}

const (
	// maxCall bounds the bytes in one assembly call, which cannot be preempted.
	maxCall = 1 << 20

	// farFrom is the length from which input is taken to come from beyond L2.
	farFrom = 768 << 10

	// maxMiddle bounds the middle path's lengths, each of which has a factor in a table.
	maxMiddle = 4096
)
