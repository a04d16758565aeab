package probe

import (
	"encoding/json"
	"runtime"
	"strings"

	"github.com/meshbenchd/meshbench/nodes/library"
	"github.com/meshbenchd/meshbench/nodes/meshcore/native"
	"github.com/meshbenchd/meshbench/nodes/meshcore/wire"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// Family is MeshCore's desktop builds. Nothing but running one shows that a file is such a build.
var Family = &library.Family{
	ID: "meshcore-native", Protocol: "meshcore", Backend: native.Backend,
	Files: files(), Published: true, RoleOf: roleOf,
	Probe: Run, ProbeVersion: 6, ReadQuirks: ReadQuirks,
}

// applications are the names that MeshCore's source gives the roles.
var applications = [...]string{
	pb.Role_ROLE_COMPANION: "companion_radio",
	pb.Role_ROLE_REPEATER:  "simple_repeater",
	pb.Role_ROLE_ROOM:      "simple_room_server",
	pb.Role_ROLE_SENSOR:    "simple_sensor",
}

func prefix(role pb.Role) string { return "meshcore-" + applications[role] + "-" }

// FileName returns the name of a role's build for this machine.
func FileName(role pb.Role) string {
	name := prefix(role) + runtime.GOOS + "-" + runtime.GOARCH
	if runtime.GOOS == "windows" {
		return name + ".exe"
	}
	return name
}

func files() (all []library.File) {
	for role := pb.Role_ROLE_COMPANION; int(role) < len(applications); role++ {
		all = append(all, library.File{Name: FileName(role), Role: role})
	}
	return all
}

func roleOf(name string) pb.Role {
	for _, file := range files() {
		if strings.HasPrefix(name, prefix(file.Role)) {
			return file.Role
		}
	}
	return 0
}

// ReadQuirks reads the wire.Quirks of a kept report.
func ReadQuirks(kept json.RawMessage) (any, error) {
	var quirks wire.Quirks
	err := json.Unmarshal(kept, &quirks)
	return quirks, err
}
