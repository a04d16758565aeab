package codec

import (
	"encoding/hex"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/structpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

func expected(what string, v *Value) error {
	found := map[Shape]string{Null: "nothing", List: "a list", Object: "an object"}[v.Shape]
	if found == "" {
		found = Quote(v.Text)
	}
	return fmt.Errorf("expected %s, but found %s", what, found)
}

func (v *Value) scalar() bool { return v.Shape == String || v.Shape == Literal }

// parseSpecial reads the messages that have a form of their own, and returns nil for the others.
func parseSpecial(v *Value, name protoreflect.FullName) (proto.Message, error) {
	switch name {
	case durationType:
		if !v.scalar() {
			return nil, expected("a duration such as 90s", v)
		}
		d, err := ParseDuration(v.Text)
		return durationpb.New(d), err
	case timestampType:
		t, err := time.Parse(time.RFC3339Nano, v.Text)
		if err != nil {
			return nil, expected("a time such as 2026-09-01T12:00:00Z", v)
		}
		return timestamppb.New(t), nil
	case structType:
		members, ok := v.plain().(map[string]any)
		if !ok {
			return nil, expected("an object", v)
		}
		return structpb.NewStruct(members)
	case valueType:
		return structpb.NewValue(v.plain())
	case channelType:
		if v.scalar() {
			return &pb.Channel{Name: v.Text}, nil
		}
	}
	return nil, nil
}

func parseScalar(v *Value, fd protoreflect.FieldDescriptor) (none scalar, _ error) {
	if !v.scalar() {
		return none, expected("a single value", v)
	}
	text := strings.TrimSpace(v.Text)
	switch fd.Kind() {
	case protoreflect.StringKind:
		if !utf8.ValidString(v.Text) {
			return none, expected("UTF-8 text", v)
		}
		return scalar{bytes: v.Text}, nil
	case protoreflect.BytesKind:
		data, err := hex.DecodeString(strings.Join(strings.Fields(strings.TrimPrefix(text, "0x")), ""))
		if err != nil {
			return none, expected("bytes in hex, such as 3e01ff", v)
		}
		return scalar{bytes: string(data)}, nil
	case protoreflect.EnumKind:
		n, err := parseWord(fd.Enum(), text)
		return scalar{bits: uint64(n)}, err
	case protoreflect.BoolKind:
		switch strings.ToLower(text) {
		case "true", "yes", "on":
			return scalar{bits: 1}, nil
		case "false", "no", "off":
			return scalar{bits: 0}, nil
		}
		return none, expected("true or false", v)
	case protoreflect.FloatKind, protoreflect.DoubleKind:
		f, err := strconv.ParseFloat(text, 64)
		if err != nil || math.IsNaN(f) || math.IsInf(f, 0) {
			return none, expected("a number such as -2.5", v)
		}
		if fd.Kind() == protoreflect.FloatKind {
			return scalar{bits: uint64(math.Float32bits(float32(f)))}, nil
		}
		return scalar{bits: math.Float64bits(f)}, nil
	}
	return parseInteger(v, strings.TrimSuffix(text, ".0"), fd.Kind())
}

func parseInteger(v *Value, text string, kind protoreflect.Kind) (none scalar, _ error) {
	bits, signed := integerSize(kind)
	if signed {
		n, err := strconv.ParseInt(text, 10, bits)
		if err != nil {
			return none, expected(fmt.Sprintf("a whole number of up to %d bits", bits), v)
		}
		return scalar{bits: uint64(n)}, nil
	}
	n, err := strconv.ParseUint(text, 10, bits)
	if err != nil {
		return none, expected(fmt.Sprintf("a whole number from 0 to %d", ^uint64(0)>>(64-bits)), v)
	}
	return scalar{bits: n}, nil
}
