package driver

import (
	"cmp"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/meshbenchd/meshbench/nodes/meshtastic/decode"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/meshbenchd/meshbench/nodes/meshtastic/wire"
	"github.com/meshbenchd/meshbench/proto/apierr"
	"github.com/meshbenchd/meshbench/proto/codec"
	mt "github.com/meshbenchd/meshbench/proto/meshbench/meshtastic/v1"
)

// setting is a group of the node's settings, or one field of it.
type setting struct {
	// write is the admin message that stores group, which is a copy of the node's.
	write *mt.AdminMessage
	group protoreflect.Message
	field protoreflect.FieldDescriptor // nil for the whole group
}

// setting finds what a path such as `lora.hop_limit` names. `name` is short for `owner.long_name`.
func (v *view) setting(path string) (s setting, err error) {
	if path == "name" {
		path = "owner.long_name"
	}
	groupName, fieldName, _ := strings.Cut(path, ".")
	s.write = &mt.AdminMessage{}
	switch group := proto.Clone(v.groups[groupName]).(type) {
	case *mt.Config:
		s.write.Verb, s.group = &mt.AdminMessage_SetConfig{SetConfig: group}, wire.Inside(group)
	case *mt.ModuleConfig:
		s.write.Verb, s.group = &mt.AdminMessage_SetModuleConfig{SetModuleConfig: group}, wire.Inside(group)
	default:
		if groupName == "owner" {
			owner := proto.CloneOf(cmp.Or(v.own.GetUser(), &mt.User{}))
			s.write.Verb, s.group = &mt.AdminMessage_SetOwner{SetOwner: owner}, owner.ProtoReflect()
		}
	}
	if s.group == nil || s.group.Descriptor().Fields().Len() == 0 {
		known := slices.DeleteFunc(slices.Sorted(maps.Keys(v.groups)), func(name string) bool {
			return wire.Inside(v.groups[name]).Descriptor().Fields().Len() == 0
		})
		return s, apierr.Invalid.Errorf(
			"%s is not one of the groups owner, %s",
			codec.Quote(groupName),
			strings.Join(known, ", "),
		)
	}
	fields := s.group.Descriptor().Fields()
	s.field = fields.ByName(protoreflect.Name(fieldName))
	if s.field == nil && fieldName != "" {
		return s, apierr.Invalid.Errorf("%s has no field %s; `get %[1]s` lists them%[3]s", groupName, codec.Quote(fieldName),
			apierr.Suggest(fieldName, slices.Values(wire.FieldNames(fields))))
	}
	return s, nil
}

func getSetting(d *driver, path string) (string, error) {
	s, err := d.view.setting(path)
	if err != nil {
		return "", err
	}
	if s.field != nil {
		return decode.Show(s.field, s.group.Get(s.field)), nil
	}
	var lines []string
	for i, fields := 0, s.group.Descriptor().Fields(); i < fields.Len(); i++ {
		lines = append(
			lines,
			strings.TrimSpace(fmt.Sprint(fields.Get(i).Name(), " ", decode.Show(fields.Get(i), s.group.Get(fields.Get(i))))),
		)
	}
	return strings.Join(lines, "\n"), nil
}

// setSetting changes one field and keeps the rest of its group. Without a value it clears the field.
func setSetting(d *driver, args string) (*mt.AdminMessage, error) {
	path, text := cutWord(args)
	s, err := d.view.setting(path)
	if err == nil && s.field == nil {
		err = apierr.Invalid.Errorf("set takes one field; `get %s` lists them", path)
	}
	if err != nil {
		return nil, err
	}
	s.group.Clear(s.field)
	items := []string{text}
	if s.field.IsList() || text == "" {
		items = strings.Fields(text)
	}
	for _, item := range items {
		if err := merge(s.group, s.field, item); err != nil {
			return nil, apierr.Invalid.Errorf("%s: %w", path, err)
		}
	}
	if owner := s.write.GetSetOwner(); len(owner.GetLongName()) > wire.MaxLongName ||
		len(owner.GetShortName()) > wire.MaxShortName {
		return nil, apierr.Invalid.Errorf(
			"a long name has at most %d bytes, and a short one %d",
			wire.MaxLongName,
			wire.MaxShortName,
		)
	}
	if owner := s.write.GetSetOwner(); owner != nil && d.view.own != nil {
		d.view.own.User = owner
	}
	if module := s.write.GetSetModuleConfig(); module != nil {
		d.view.setGroup(module)
	}
	return s.write, nil
}

// merge sets a field, or adds to it if it is a list.
func merge(group protoreflect.Message, field protoreflect.FieldDescriptor, text string) error {
	var value any = text
	switch field.Kind() {
	case protoreflect.StringKind, protoreflect.EnumKind:
	case protoreflect.BytesKind:
		key, ok := wire.ParseKey(text, wire.KeySize)
		if !ok {
			return fmt.Errorf("a key has %d bytes, in hex or base64", wire.KeySize)
		}
		if field.Name() == "private_key" {
			wire.Clamp(key)
		}
		value = hex.EncodeToString(key)
	default:
		if json.Valid([]byte(text)) {
			value = json.RawMessage(text)
		}
	}
	if field.IsList() {
		value = []any{value}
	}
	document, err := json.Marshal(map[protoreflect.Name]any{field.Name(): value})
	parsed := group.New().Interface()
	err = cmp.Or(err, codec.Unmarshal(document, parsed))
	if err == nil {
		proto.Merge(group.Interface(), parsed)
	}
	return err
}
