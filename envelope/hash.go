package envelope

import (
	"hash"
	"sync"

	"github.com/crc32c/crc32c/envelope/internal/multisha"
	"github.com/crc32c/crc32c/internal/parallel"
)

// newIdentity starts the identity of an envelope with the given description, as it is
// stored. The digest of every block is to follow.
func newIdentity(description []byte) hash.Hash {
	h := multisha.New()
	h.Write(header[:len(magic)])
	h.Write(description)
	return h
}

// A digestKeeper takes the SHA-256 digests of blocks, in any order and from any goroutine.
type digestKeeper interface {
	keepDigest(block int64, digest *multisha.Digest)
}

// A hashJob is a block to be hashed.
type hashJob struct {
	content []byte
	buffer  *parallel.Buffer // if set, holds content, and is returned afterwards
	block   int64
	keeper  digestKeeper
}

// withCopy returns the job with its own copy of the content, so that it can wait in a queue.
func (j hashJob) withCopy() hashJob {
	j.buffer = parallel.Borrow(len(j.content))
	j.content = j.buffer.Bytes[:copy(j.buffer.Bytes, j.content)]
	return j
}

// A batch is blocks to be hashed side by side.
type batch struct {
	count   int
	jobs    [multisha.Lanes]hashJob
	lanes   [multisha.Lanes]multisha.Job
	digests [multisha.Lanes]multisha.Digest
}

var batches = sync.Pool{New: func() any { return new(batch) }}

func newBatch() *batch { return batches.Get().(*batch) }

// add adds a job, and reports whether that fills the batch.
func (b *batch) add(job hashJob) (full bool) {
	b.jobs[b.count] = job
	b.lanes[b.count] = multisha.Job{Message: job.content, Digest: &b.digests[b.count]}
	b.count++
	return b.count == len(b.jobs)
}

// hash does the jobs, and gives up the batch. A nil batch has none.
func (b *batch) hash() {
	if b == nil {
		return
	}
	multisha.Sum(b.lanes[:b.count])
	for i, job := range b.jobs[:b.count] {
		job.buffer.Return()
		job.keeper.keepDigest(job.block, &b.digests[i])
	}
	clear(b.jobs[:b.count])
	clear(b.lanes[:b.count])
	b.count = 0
	batches.Put(b)
}

// A hashQueue collects blocks that arrive in odd numbers, from many goroutines, until
// there are enough to fill the lanes of the SHA-256 kernel.
type hashQueue struct {
	mu      sync.Mutex
	waiting *batch
}

// add queues a job, and hashes the batch if that fills it.
func (q *hashQueue) add(job hashJob) {
	var full *batch
	q.mu.Lock()
	if q.waiting == nil {
		q.waiting = newBatch()
	}
	if q.waiting.add(job) {
		full, q.waiting = q.waiting, nil
	}
	q.mu.Unlock()
	full.hash()
}

// addBlocks hashes consecutive blocks, numbered from first on. A whole tile is hashed
// at once, and the rest is queued: in place if p lasts until then, or else as a copy.
func (q *hashQueue) addBlocks(p []byte, first int64, keeper digestKeeper, lasts bool) {
	next := func() hashJob {
		job := hashJob{content: p[:min(len(p), BlockSize)], block: first, keeper: keeper}
		p = p[len(job.content):]
		first++
		return job
	}
	for len(p) >= tileSize {
		b := newBatch()
		for range multisha.Lanes {
			b.add(next())
		}
		b.hash()
	}
	for len(p) > 0 {
		job := next()
		if lasts {
			q.add(job)
		} else {
			q.add(job.withCopy())
		}
	}
}

// flush hashes the jobs that are waiting.
func (q *hashQueue) flush() {
	q.mu.Lock()
	waiting := q.waiting
	q.waiting = nil
	q.mu.Unlock()
	waiting.hash()
}
