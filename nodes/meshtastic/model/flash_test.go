package model_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/nodes/meshtastic/model"
	mt "github.com/meshbenchd/meshbench/proto/meshbench/meshtastic/v1"
)

// testdata/flash1 is from the release, before the model had the firmware's defaults or a file of its broadcasts.
func TestTheReleasesFlashOpensWhole(t *testing.T) {
	flash := t.TempDir()
	must(t, os.CopyFS(flash, os.DirFS("testdata/flash1")))
	for range 2 {
		b := newBench(t, model.Backend, specOf(nodes.Disk(flash)))
		b.look()
		seen := strings.Join(b.steps[0].Notes, "\n")
		for _, kept := range []string{
			`long_name:"Kept" short_name:"KPT"`, "region:3 hop_limit:5 tx_enabled:true tx_power:14", `psk:02 name:"club"`,
			"latitude_i:563000000 longitude_i:-28000000", `num:4369 user:{id:"!00001111" long_name:"Friend"`,
			fmt.Sprintf("private_key:%x", releasedKey(t)),
		} {
			if !strings.Contains(seen, kept) {
				t.Errorf("the handshake lacks %s:\n%s", kept, seen)
			}
		}
	}
}

func releasedKey(t *testing.T) []byte {
	stored, err := os.ReadFile("testdata/flash1/settings.pb")
	must(t, err)
	settings := &mt.Settings{}
	must(t, proto.Unmarshal(stored, settings))
	return settings.Configs[7].GetSecurity().PrivateKey
}
