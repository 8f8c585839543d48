package cloudinit

import (
	"cmp"
	"math/bits"
	"slices"
)

// This is a small DEFLATE encoder (RFC 1951). Libraries tune their output from release to release, and here any change of
// output rebuilds servers. Do not improve it: every constant and every tie-break is part of the stored format.

const (
	windowSize     = 1 << 15
	shortestMatch  = 3
	longestMatch   = 258
	hashBits       = 13
	longestChain   = 64
	tokensPerBlock = 1 << 14
	endOfBlock     = 256
)

// token is a literal byte if distance is 0, and otherwise a copy of earlier bytes.
type token struct{ lengthOrByte, distance uint16 }

// deflate appends the compressed data to out.
func deflate(out, data []byte) []byte {
	finder := matchFinder{data: data, head: make([]int32, 1<<hashBits), previous: make([]int32, min(len(data), windowSize))}
	w := bitWriter{out: out}
	var tokens []token
	for at := 0; at < len(data); {
		if len(tokens) == tokensPerBlock {
			w.writeBlock(tokens, false)
			tokens = tokens[:0]
		}
		length, distance := finder.find(at)
		if length > 0 {
			if next, _ := finder.find(at + 1); next <= length {
				tokens = append(tokens, token{uint16(length), uint16(distance)})
				at += length
				continue
			}
		}
		tokens = append(tokens, token{lengthOrByte: uint16(data[at])})
		at++
	}
	w.writeBlock(tokens, true)
	w.write(0, 7) // fills the last byte
	return w.out
}

// matchFinder chains the positions that start with the same three bytes. It stores them plus one, so that 0 is none.
type matchFinder struct {
	data           []byte
	head, previous []int32
	indexed        int
}

func (f *matchFinder) hash(at int) uint32 {
	return (uint32(f.data[at])<<16 | uint32(f.data[at+1])<<8 | uint32(f.data[at+2])) * 0x9e3779b1 >> (32 - hashBits)
}

// find returns the longest match for the bytes at a position, the nearest of equals, or zeros.
func (f *matchFinder) find(at int) (length, distance int) {
	const farthestShortMatch = 4096 // beyond this, three literals are cheaper
	limit := min(longestMatch, len(f.data)-at)
	if limit < shortestMatch {
		return 0, 0
	}
	for ; f.indexed < at; f.indexed++ {
		hash := f.hash(f.indexed)
		f.previous[f.indexed%windowSize], f.head[hash] = f.head[hash], int32(f.indexed+1)
	}
	candidate := int(f.head[f.hash(at)]) - 1
	for tries := 0; tries < longestChain && candidate >= 0 && at-candidate < windowSize && length < limit; tries++ {
		if f.data[candidate+length] == f.data[at+length] {
			same := 0
			for same < limit && f.data[candidate+same] == f.data[at+same] {
				same++
			}
			if same > length {
				length, distance = same, at-candidate
			}
		}
		candidate = int(f.previous[candidate%windowSize]) - 1
	}
	if length < shortestMatch || length == shortestMatch && distance > farthestShortMatch {
		return 0, 0
	}
	return length, distance
}

// symbol is an entry of a Huffman alphabet, with the extra bits that follow its code.
type symbol struct{ index, extra, extraBits int }

// bucket finds an offset's symbol in an alphabet where each doubling of the offset has 1<<precision symbols.
func bucket(offset, precision int) symbol {
	extraBits := max(bits.Len(uint(offset))-1-precision, 0)
	return symbol{extraBits<<precision + offset>>extraBits, offset & (1<<extraBits - 1), extraBits}
}

func (t token) symbols() (first, distance symbol) {
	switch {
	case t.distance == 0:
		return symbol{index: int(t.lengthOrByte)}, symbol{}
	case t.lengthOrByte == longestMatch:
		first.index = 28
	default:
		first = bucket(int(t.lengthOrByte)-shortestMatch, 2)
	}
	first.index += endOfBlock + 1
	return first, bucket(int(t.distance)-1, 1)
}

type bitWriter struct {
	out     []byte
	pending uint64
	count   int
}

func (w *bitWriter) write(value, width int) {
	w.pending |= uint64(value) << w.count
	for w.count += width; w.count >= 8; w.count -= 8 {
		w.out = append(w.out, byte(w.pending))
		w.pending >>= 8
	}
}

func (w *bitWriter) writeSymbol(code huffman, s symbol) {
	w.write(code.codes[s.index], code.lengths[s.index])
	w.write(s.extra, s.extraBits)
}

// writeBlock writes a block with Huffman codes of its own (section 3.2.7).
func (w *bitWriter) writeBlock(tokens []token, last bool) {
	literalCounts, distanceCounts := make([]int, 286), make([]int, 30)
	literalCounts[endOfBlock] = 1
	for _, t := range tokens {
		first, distance := t.symbols()
		literalCounts[first.index]++
		if t.distance != 0 {
			distanceCounts[distance.index]++
		}
	}
	literals, distances := newHuffman(literalCounts, 15), newHuffman(distanceCounts, 15)
	table := packLengths(slices.Concat(literals.lengths, distances.lengths))
	tableCounts := make([]int, 19)
	for _, s := range table {
		tableCounts[s.index]++
	}
	tableCode := newHuffman(tableCounts, 7)

	const dynamicCodes = 2 << 1
	if last {
		w.write(dynamicCodes|1, 3)
	} else {
		w.write(dynamicCodes, 3)
	}
	w.write(len(literalCounts)-257, 5)
	w.write(len(distanceCounts)-1, 5)
	w.write(len(tableCounts)-4, 4)
	for _, index := range []int{16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15} {
		w.write(tableCode.lengths[index], 3)
	}
	for _, s := range table {
		w.writeSymbol(tableCode, s)
	}
	for _, t := range tokens {
		first, distance := t.symbols()
		w.writeSymbol(literals, first)
		if t.distance != 0 {
			w.writeSymbol(distances, distance)
		}
	}
	w.writeSymbol(literals, symbol{index: endOfBlock})
}

// packLengths spells code lengths, with the format's two symbols for runs of zeros.
func packLengths(lengths []int) []symbol {
	var packed []symbol
	for len(lengths) > 0 {
		zeros := 0
		for zeros < min(len(lengths), 138) && lengths[zeros] == 0 {
			zeros++
		}
		switch {
		case zeros >= 11:
			packed, lengths = append(packed, symbol{18, zeros - 11, 7}), lengths[zeros:]
		case zeros >= 3:
			packed, lengths = append(packed, symbol{17, zeros - 3, 3}), lengths[zeros:]
		default:
			packed, lengths = append(packed, symbol{index: lengths[0]}), lengths[1:]
		}
	}
	return packed
}

// huffman holds each symbol's code, with its bits in the order that they are written.
type huffman struct{ lengths, codes []int }

func newHuffman(counts []int, longest int) huffman {
	// Decoders want a complete code, which takes two symbols.
	var used []int
	for index, count := range counts {
		if count > 0 {
			used = append(used, index)
		}
	}
	for index := 0; len(used) < 2; index++ {
		if counts[index] == 0 {
			used = append(used, index)
		}
	}
	slices.SortFunc(used, func(a, b int) int { return cmp.Or(counts[a]-counts[b], a-b) })

	weights := make([]int, len(used))
	for i, index := range used {
		weights[i] = counts[index]
	}
	depths := treeDepths(weights)
	for slices.Max(depths) > longest {
		// More even weights give a flatter tree.
		for i := range weights {
			weights[i] = weights[i]/2 + 1
		}
		depths = treeDepths(weights)
	}

	code := huffman{make([]int, len(counts)), make([]int, len(counts))}
	for i, index := range used {
		code.lengths[index] = depths[i]
	}
	next := 0
	for length := 1; length <= longest; length++ {
		for index := range counts {
			if code.lengths[index] == length {
				code.codes[index] = int(bits.Reverse16(uint16(next)) >> (16 - length))
				next++
			}
		}
		next <<= 1
	}
	return code
}

// treeDepths builds a Huffman tree over ascending weights, and returns the depth of each.
func treeDepths(leaves []int) []int {
	weights := append(make([]int, 0, 2*len(leaves)-1), leaves...)
	parents := make([]int, cap(weights))
	nextLeaf, nextBranch := 0, len(leaves)
	for len(weights) < len(parents) {
		sum := 0
		for range 2 {
			next := &nextBranch
			if nextLeaf < len(leaves) && (nextBranch == len(weights) || weights[nextLeaf] <= weights[nextBranch]) {
				next = &nextLeaf
			}
			sum += weights[*next]
			parents[*next] = len(weights)
			*next++
		}
		weights = append(weights, sum)
	}
	depths := make([]int, len(weights))
	for node := len(weights) - 2; node >= 0; node-- {
		depths[node] = depths[parents[node]] + 1
	}
	return depths[:len(leaves)]
}
