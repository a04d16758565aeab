package record

import (
	"errors"
	"io/fs"
	"path/filepath"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/meshbenchd/meshbench/nodes"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// facts is what a reader has taken from the origin and the facts file. Its slices only grow.
type facts struct {
	offset  int64   // in the file, of what is not yet taken
	sum     fileSum // up to there
	partial []byte  // the start of a fact whose rest is not yet written

	nodes      []*pb.Node
	secrets    []nodes.Secret
	marks      []*pb.StoredFact_Mark
	settings   []*pb.StoredFact_Settings
	pathLosses []*pb.StoredPathLoss

	journalEnd *pb.StoredFact_JournalEnd

	// The decoder is told of nodes and secrets only when something is decoded.
	decoder                nodes.Decoder
	nodesTold, secretsTold int
}

// readFacts takes in the facts that were written since it last ran. It needs r.mu.
func (r *Recording) readFacts() error {
	f := &r.facts
	if f.nodes == nil {
		f.nodes, f.sum = append([]*pb.Node{}, r.origin.GetFixture().GetNodes()...), emptySum(factsFile)
		if r.originFlaw != nil {
			f.nodesTold = len(f.nodes) // keys made from the wrong names would name the wrong nodes
		}
	}
	raw, err := readFrom(new([]byte), filepath.Join(r.dir, factsFile), f.offset)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	data, unsound := r.take(&f.sum, raw)
	f.offset, f.partial = f.offset+int64(len(raw)-len(unsound)), append(f.partial, data...)
	for {
		stored, rest, ok := nextDelimited(f.partial)
		if !ok {
			f.partial = slices.Clone(f.partial)
			return nil
		}
		fact := &pb.StoredFact{}
		if err := proto.Unmarshal(stored, fact); err != nil {
			return damaged(r.dir, factsFile, err)
		}
		f.partial = rest
		switch fact := fact.Fact.(type) {
		case *pb.StoredFact_Joined:
			f.nodes = append(f.nodes, fact.Joined)
		case *pb.StoredFact_Learnt:
			f.secrets = append(
				f.secrets,
				nodes.Secret{Kind: fact.Learnt.Kind, Name: string(fact.Learnt.Name), Key: fact.Learnt.Key},
			)
		case *pb.StoredFact_Mark_:
			f.marks = append(f.marks, fact.Mark)
		case *pb.StoredFact_Settings_:
			f.settings = append(f.settings, fact.Settings)
		case *pb.StoredFact_PathLoss:
			f.pathLosses = append(f.pathLosses, fact.PathLoss)
		case *pb.StoredFact_JournalEnd_:
			f.journalEnd = fact.JournalEnd
		}
	}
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
