package codec

import (
	"bytes"
	"errors"
	"io"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/meshbenchd/meshbench/proto/apierr"
)

// ParseJSON reads one JSON value. An error is a *Mistake.
func ParseJSON(data []byte) (*Value, error) {
	lengths, err := measureJSON(data)
	if err != nil {
		return nil, err
	}
	// Decode names a field that is given twice, however it is spelt. Half a surrogate pair becomes U+FFFD.
	decoder := jsontext.NewDecoder(bytes.NewBuffer(data), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	p := jsonParser{data: data, decoder: decoder, lengths: lengths, line: 1}
	root, err := p.value()
	if err == nil {
		if _, end := p.token(); !errors.Is(end, io.EOF) {
			err = errors.New("there is more after the first value")
		}
	}
	switch {
	case err == nil:
		return &root, nil
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		err = apierr.Invalid.Errorf("the JSON ends too soon")
	default:
		err = apierr.Invalid.Errorf("not valid JSON: %w", err)
	}
	return nil, &Mistake{Line: int(p.line), Err: err}
}

type jsonParser struct {
	data    []byte
	decoder *jsontext.Decoder
	lengths []int32 // of the lists and objects still to come
	offset  int64
	line    int32
}

// token moves the line on to the end of the next token, or to the mistake that is in its place.
func (p *jsonParser) token() (jsontext.Token, error) {
	token, err := p.decoder.ReadToken()
	end := p.decoder.InputOffset()
	if mistake, ok := errors.AsType[*jsontext.SyntacticError](err); ok && !errors.Is(err, io.ErrUnexpectedEOF) {
		end, err = max(end, mistake.ByteOffset), mistake.Err
	}
	p.line += int32(bytes.Count(p.data[p.offset:end], []byte{'\n'}))
	p.offset = end
	return token, err
}

func (p *jsonParser) value() (Value, error) {
	token, err := p.token()
	v := Value{Line: p.line}
	switch token.Kind() {
	case jsontext.KindString:
		v.Shape, v.Text = String, token.String()
	case jsontext.KindNumber, jsontext.KindTrue, jsontext.KindFalse:
		v.Shape, v.Text = Literal, token.String()
	case jsontext.KindBeginArray:
		v.Shape = List
		err = p.items(&v, jsontext.KindEndArray)
	case jsontext.KindBeginObject:
		v.Shape = Object
		err = p.items(&v, jsontext.KindEndObject)
	}
	return v, err
}

func (p *jsonParser) items(v *Value, end jsontext.Kind) error {
	if len(p.lengths) > 0 {
		v.Items, p.lengths = make([]Value, 0, p.lengths[0]), p.lengths[1:]
	}
	for p.decoder.PeekKind() != end {
		var key string
		if v.Shape == Object {
			token, err := p.token()
			if err != nil {
				return err
			}
			key = token.String()
		}
		item, err := p.value()
		if err != nil {
			return err
		}
		item.Key = key
		v.Items = append(v.Items, item)
	}
	_, err := p.token()
	return err
}
