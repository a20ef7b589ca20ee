package kafka

import (
	"cmp"
	"slices"
)

// An AbortedTransaction is the transactional batches of one producer from FirstOffset
// on. The marker that aborts them is at LastOffset.
//
// If that marker is lost, and the transaction index is rebuilt without it, then the
// producer's next commit commits these batches too.
type AbortedTransaction struct{ Producer, FirstOffset, LastOffset int64 }

// An abortSet tells which batches belong to some aborted transactions. It holds each
// producer's in order. They do not overlap, as a producer has one open at a time.
type abortSet map[int64][]AbortedTransaction

func newAbortSet(aborts []AbortedTransaction) abortSet {
	set := abortSet{}
	for _, t := range aborts {
		set[t.Producer] = append(set[t.Producer], t)
	}
	return set
}

// contains reports whether the batch with the header h, whose first bytes are p, belongs
// to one of the transactions.
func (set abortSet) contains(h *header, p []byte) bool {
	if len(set) == 0 || h.Magic < 2 || p[flagsAt]&transactionalFlag == 0 {
		return false
	}
	aborts := set[int64At(p, producerAt)]
	i, _ := slices.BinarySearchFunc(aborts, h.Offset, func(t AbortedTransaction, offset int64) int {
		return cmp.Compare(t.LastOffset, offset)
	})
	return i < len(aborts) && aborts[i].FirstOffset <= h.LastOffset
}

// earlierSegmentsOf returns the paths of the segments before the one named base that the
// transactions reach into.
func (d *folder) earlierSegmentsOf(aborts []AbortedTransaction, base int64) []string {
	first := base
	for _, t := range aborts {
		first = min(first, t.FirstOffset)
	}
	if first == base {
		return nil
	}
	var paths []string
	for _, earlier := range d.segments[max(d.after(first)-1, 0):d.after(base-1)] {
		paths = append(paths, d.prefix+segmentName(earlier))
	}
	return paths
}

// laterLostAborts returns the transactions that start in or before a segment, and whose
// markers a later segment has lost. It checks only the segments that have such markers.
func (a *attempt) laterLostAborts(at *place) ([]AbortedTransaction, error) {
	if at.next < 0 {
		return nil, nil
	}
	var lost []AbortedTransaction
	checked := at.base // the segments up to this name need no check
	for _, name := range a.folder.transactionIndexesFrom(at.next) {
		x := a.readTransactionIndex(name)
		reachesBack := slices.ContainsFunc(x.aborts(), func(t AbortedTransaction) bool { return t.FirstOffset < at.next })

		// If the index's own segment is missing, the one before answers for it.
		owner := a.folder.segments[a.folder.after(x.base)-1]
		if reachesBack && owner > checked {
			r := a.checkSegment(segmentName(owner))[0]
			if r.Err != nil {
				return nil, r.Err
			}
			lost = append(lost, r.LostAborts...)
			checked = owner
		}
		if x.len() > 0 && x.lastStableOffset(x.len()-1) >= at.next {
			break // no earlier transaction was still open
		}
	}
	return lost, nil
}

// abortsOfMissingSegments returns the entries of the transaction indexes that lie between
// a segment and the next, and so have lost their own segments.
func (a *attempt) abortsOfMissingSegments(at *place) []AbortedTransaction {
	var aborts []AbortedTransaction
	for _, name := range a.folder.transactionIndexesFrom(at.base + 1) {
		if parseName(name).offset >= at.next {
			break
		}
		x := a.readTransactionIndex(name)
		aborts = append(aborts, x.aborts()...)
	}
	return aborts
}

// transactionIndexesFrom returns the names of those from an offset on, in order.
func (d *folder) transactionIndexesFrom(offset int64) []string {
	i, _ := slices.BinarySearch(d.transactionIndexes, segmentName(offset))
	return d.transactionIndexes[i:]
}

func (a *attempt) readTransactionIndex(name string) indexFile {
	at := a.folder.place(parseName(name))
	return a.readIndexFile(name, TransactionIndex, &at, 0)
}
