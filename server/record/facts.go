package record

import (
	"bufio"
	"errors"
	"io"
	"io/fs"
	"iter"
	"os"
	"path/filepath"

	"google.golang.org/protobuf/encoding/protodelim"
	"google.golang.org/protobuf/proto"

	"github.com/meshbenchd/meshbench/nodes"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// facts is what a reader has taken from the origin and the facts file. Its slices only grow.
type facts struct {
	offset  int64
	nodes   []*pb.Node
	secrets []nodes.Secret
	marks   []*pb.StoredFact_Mark

	journalEnd *pb.StoredFact_JournalEnd

	// The decoder is told of nodes and secrets only when something is decoded.
	decoder                nodes.Decoder
	nodesTold, secretsTold int
}

// readFacts takes in the facts that were written since it last ran. It needs r.mu.
func (r *Recording) readFacts() error {
	f := &r.facts
	if f.nodes == nil {
		f.nodes = append([]*pb.Node{}, r.origin.GetFixture().GetNodes()...)
	}
	for fact, err := range delimited[pb.StoredFact](r.dir, factsFile, &f.offset) {
		if err != nil {
			return err
		}
		switch fact := fact.Fact.(type) {
		case *pb.StoredFact_Joined:
			f.nodes = append(f.nodes, fact.Joined)
		case *pb.StoredFact_Learnt:
			f.secrets = append(f.secrets, nodes.Secret{Kind: fact.Learnt.Kind, Name: string(fact.Learnt.Name), Key: fact.Learnt.Key})
		case *pb.StoredFact_Mark_:
			f.marks = append(f.marks, fact.Mark)
		case *pb.StoredFact_JournalEnd_:
			f.journalEnd = fact.JournalEnd
		}
	}
	return nil
}

// withDecoder runs use with a decoder that has every key that was read. The view has checked the protocol.
func (r *Recording) withDecoder(use func(nodes.Decoder)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	f := &r.facts
	if f.decoder == nil {
		protocol, _ := r.protocol()
		f.decoder = protocol.NewDecoder(r.origin.GetFixture().GetSeed())
	}
	for ; f.nodesTold < len(f.nodes); f.nodesTold++ {
		f.decoder.Add(f.nodes[f.nodesTold])
	}
	for ; f.secretsTold < len(f.secrets); f.secretsTold++ {
		f.decoder.Learn(f.secrets[f.secretsTold])
	}
	use(f.decoder)
}

func (r *Recording) protocol() (nodes.Protocol, error) {
	return r.store.lookup(r.origin.GetFixture().GetProtocol())
}

// delimited yields the whole messages of a file from *offset on, and moves it past them. A missing file has none.
func delimited[T any, M interface {
	*T
	proto.Message
}](dir, name string, offset *int64) iter.Seq2[M, error] {
	return func(yield func(M, error) bool) {
		file, err := os.Open(filepath.Join(dir, name))
		if err != nil {
			if !errors.Is(err, fs.ErrNotExist) {
				yield(nil, err)
			}
			return
		}
		defer file.Close()
		start := *offset
		section := io.NewSectionReader(file, start, 1<<62)
		buffered := bufio.NewReader(section)
		for {
			m := M(new(T))
			err := protodelim.UnmarshalOptions{MaxSize: 64 << 20}.UnmarshalFrom(buffered, m)
			if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
				return
			} else if err != nil {
				yield(nil, damaged(dir, name, err))
				return
			}
			read, _ := section.Seek(0, io.SeekCurrent)
			*offset = start + read - int64(buffered.Buffered())
			if !yield(m, nil) {
				return
			}
		}
	}
}
