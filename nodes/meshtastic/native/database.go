package native

import (
	"errors"
	"os"
	"path/filepath"

	"google.golang.org/protobuf/encoding/protowire"

	mt "github.com/meshbenchd/meshbench/proto/meshbench/meshtastic/v1"
)

// databaseFile is where the firmware keeps its nodes: a protobuf message, which grows by having more appended.
const databaseFile = "prefs/nodes.proto"

// Stock adds nodes to the database on flash, where the firmware finds them when it next boots. It spares each the
// seventy calls of hearing it. The format is that of 2.7; the caller must check what another version made of it.
func (n *node) Stock(infos []*mt.NodeInfo) error {
	var database fields
	for _, info := range infos {
		database = database.message(2, entry(info))
	}
	file, err := os.OpenFile(filepath.Join(n.program.Dir, filesDir, databaseFile), os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	_, err = file.Write(database)
	return errors.Join(err, file.Close())
}

func entry(info *mt.NodeInfo) fields {
	u := info.GetUser()
	user := fields{}.message(1, u.GetMacaddr()).message(2, fields(u.GetLongName())).message(3, fields(u.GetShortName()))
	user = user.number(4, u.GetHwModel()).number(6, uint32(u.GetRole())).message(7, u.GetPublicKey())
	node := fields{}.number(1, info.GetNum()).message(2, user).fixed(5, info.GetLastHeard())
	if p := info.GetPosition(); p != nil {
		position := fields{}.fixed(1, uint32(p.GetLatitudeI())).fixed(2, uint32(p.GetLongitudeI()))
		node = node.message(3, position.number(5, p.GetLocationSource()))
	}
	return node
}

// fields is an encoded message.
type fields []byte

func (f fields) message(field protowire.Number, value fields) fields {
	return protowire.AppendBytes(protowire.AppendTag(f, field, protowire.BytesType), value)
}

func (f fields) number(field protowire.Number, value uint32) fields {
	return protowire.AppendVarint(protowire.AppendTag(f, field, protowire.VarintType), uint64(value))
}

func (f fields) fixed(field protowire.Number, value uint32) fields {
	return protowire.AppendFixed32(protowire.AppendTag(f, field, protowire.Fixed32Type), value)
}
