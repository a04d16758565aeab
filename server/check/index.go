package check

import (
	"index/suffixarray"
	"slices"

	"github.com/meshbenchd/meshbench/server/tally"
)

// worthIndexing is about how many searches of all messages cost as much as indexing them.
const worthIndexing = 100

// messageIndex finds messages by a part of their text or by their sender. It is built as it is first asked.
type messageIndex struct {
	all      []*tally.Message
	texts    *suffixarray.Index // of all texts, end to end
	ends     []int              // where each one's ends
	bySender map[string][]*tally.Message
}

// candidates returns, oldest first, at least the messages from that sender with that text. Either may be empty.
func (run Run) candidates(from, text string) []*tally.Message {
	x := run.index
	if x == nil || from+text == "" {
		return run.Messages
	}
	if x.texts == nil {
		x.build()
	}
	rest := x.all
	if from != "" {
		rest = x.bySender[from]
	}
	hits := x.texts.Lookup([]byte(text), len(rest))
	if text == "" || len(hits) == len(rest) {
		return rest
	}
	for i, offset := range hits {
		hits[i], _ = slices.BinarySearch(x.ends, offset+1)
	}
	slices.Sort(hits)
	var found []*tally.Message
	for _, i := range slices.Compact(hits) {
		found = append(found, x.all[i])
	}
	return found
}

func (x *messageIndex) build() {
	var texts []byte
	x.bySender = map[string][]*tally.Message{}
	for _, m := range x.all {
		texts = append(texts, m.Text...)
		x.ends = append(x.ends, len(texts))
		x.bySender[m.From] = append(x.bySender[m.From], m)
	}
	x.texts = suffixarray.New(texts)
}
