package multisha

import (
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
)

// randomJobs returns jobs with messages of the given lengths, at odd alignments.
func randomJobs(seed byte, lengths ...int) []Job {
	random := rand.NewChaCha8([32]byte{seed})
	jobs := make([]Job, len(lengths))
	for i, length := range lengths {
		buf := make([]byte, i+length)
		_, _ = random.Read(buf)
		jobs[i] = Job{buf[i:], new(Digest)}
	}
	return jobs
}

func checkJobs(t *testing.T, jobs []Job) {
	t.Helper()
	for i, job := range jobs {
		if want := sha256.Sum256(job.Message); *job.Digest != want {
			t.Fatalf("message %d of %d, of %d bytes: got %x, want %x", i, len(jobs), len(job.Message), *job.Digest, want)
		}
	}
}

func TestSumMatchesTheStandardLibrary(t *testing.T) { checkMixesOfLengths(t) }

func checkMixesOfLengths(t *testing.T) {
	for length := range 200 { // every way that a message can end
		jobs := randomJobs(0, length, 199-length, length)
		Sum(jobs)
		checkJobs(t, jobs)
	}
	random := rand.New(rand.NewPCG(1, 2))
	for trial := range 200 {
		lengths := make([]int, trial%(Lanes+1))
		usual := []int{0, 55, 64, 128, 1000, 1024}[random.IntN(6)]
		for i := range lengths {
			lengths[i] = usual
			if random.IntN(8) == 0 {
				lengths[i] = random.IntN(40) * 32
			}
		}
		jobs := randomJobs(byte(trial), lengths...)
		Sum(jobs)
		checkJobs(t, jobs)
	}
}

func TestSumDoesNotAllocate(t *testing.T) {
	jobs := randomJobs(0, append(slices.Repeat([]int{128}, Lanes-1), 100)...)
	for _, count := range []int{1, 5, Lanes} {
		// The average is rounded down, as the race detector empties a pool at times.
		if n := testing.AllocsPerRun(100, func() { Sum(jobs[:count]) }); n != 0 {
			t.Errorf("%d jobs: %v allocations", count, n)
		}
	}
}

func BenchmarkSum(b *testing.B) {
	const length = 16 << 10
	for _, count := range []int{1, 2, 4, 8, 9, Lanes} {
		for _, size := range []int{count * length, 1 << 27} {
			b.Run(fmt.Sprintf("messages=%d/buffer=%d", count, size), func(b *testing.B) {
				buf := randomJobs(0, size)[0].Message
				jobs := randomJobs(0, make([]int, count)...)
				at := 0
				b.SetBytes(int64(count * length))
				for b.Loop() {
					for i := range jobs {
						jobs[i].Message, at = buf[at:at+length], (at+length)%(size/length*length)
					}
					Sum(jobs)
				}
			})
		}
	}
}
