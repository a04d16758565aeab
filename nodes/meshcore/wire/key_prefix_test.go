package wire_test

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/meshbenchd/meshbench/nodes/meshcore/wire"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

func TestAKeyWithAPrefixIsASoundKeyOfItsOwn(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		seed := rapid.Uint64().Draw(t, "seed")
		prefix := rapid.StringMatching(`[0f]|[1-9a-eA-E][0-9a-f]{0,2}`).Draw(t, "prefix")
		identity := func(seed uint64, name string) wire.Identity {
			id, err := wire.IdentityOf(seed, &pb.Node{Name: name, KeyPrefix: prefix})
			if err != nil || id.Check() != nil || !strings.HasPrefix(id.Public.String(), strings.ToLower(prefix)) {
				t.Fatalf("got the key %v: %v, %v", id.Public, err, id.Check())
			}
			return id
		}
		ann, ben := identity(seed, "Ann"), identity(seed, "Ben")
		if ann != identity(seed, "Ann") || ann == ben || ann == identity(seed+1, "Ann") {
			t.Error("the key does not follow from the seed and the name")
		}
		if ann.Shared(ben.Public) != ben.Shared(ann.Public) || !ann.Public.Verify(nil, ann.Sign(nil)) {
			t.Error("the key cannot agree on a secret, or cannot sign")
		}
	})
}

func BenchmarkLongestKeyPrefix(b *testing.B) {
	for seed := uint64(0); b.Loop(); seed++ {
		if _, err := wire.IdentityOf(seed, &pb.Node{KeyPrefix: "7a3c"}); err != nil {
			b.Fatal(err)
		}
	}
}
