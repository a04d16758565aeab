package android

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"image"
	"iter"
	"strings"
)

// Element is a node of a UI dump. The root, which stands for the screen, has only Children.
type Element struct {
	Text        string    `xml:"text,attr"`
	Description string    `xml:"content-desc,attr"`
	Class       string    `xml:"class,attr"`
	Package     string    `xml:"package,attr"`
	Bounds      string    `xml:"bounds,attr"`
	Children    []Element `xml:"node"`
}

// ParseDump reads what `uiautomator dump` wrote. Its status line may stand before or after the XML.
func ParseDump(output []byte) (*Element, error) {
	start := bytes.Index(output, []byte("<hierarchy"))
	if start < 0 {
		return nil, fmt.Errorf("uiautomator gave no UI dump: %.200q", bytes.TrimSpace(output))
	}
	root := &Element{}
	if err := xml.NewDecoder(bytes.NewReader(output[start:])).Decode(root); err != nil {
		return nil, fmt.Errorf("the UI dump cannot be read: %w", err)
	}
	return root, nil
}

// All yields the element and those within it, in the dump's order.
func (e *Element) All() iter.Seq[*Element] {
	return func(yield func(*Element) bool) { e.walk(yield) }
}

func (e *Element) walk(yield func(*Element) bool) bool {
	if !yield(e) {
		return false
	}
	for i := range e.Children {
		if !e.Children[i].walk(yield) {
			return false
		}
	}
	return true
}

// Find returns the first element that matches and has a place on the screen, or nil.
func (e *Element) Find(matches func(*Element) bool) *Element {
	for found := range e.All() {
		if matches(found) && !found.Rect().Empty() {
			return found
		}
	}
	return nil
}

// Labelled matches the elements whose whole text or description is the label.
func Labelled(label string) func(*Element) bool {
	return func(e *Element) bool { return !e.IsField() && (e.Text == label || e.Description == label) }
}

// IsField reports whether the element is one to type in.
func (e *Element) IsField() bool { return strings.HasSuffix(e.Class, "EditText") }

// Rect returns the element's place in pixels, which is empty if its bounds cannot be read.
func (e *Element) Rect() image.Rectangle {
	var left, top, right, bottom int16
	if _, err := fmt.Sscanf(e.Bounds, "[%d,%d][%d,%d]", &left, &top, &right, &bottom); err != nil {
		return image.Rectangle{}
	}
	return image.Rectangle{Min: image.Pt(int(left), int(top)), Max: image.Pt(int(right), int(bottom))}
}

// Centre returns where to tap the element.
func (e *Element) Centre() image.Point {
	r := e.Rect()
	return r.Min.Add(r.Size().Div(2))
}

// Shown returns the texts and descriptions of one app, a line for each. What was typed in a field is left out.
func (e *Element) Shown(pkg string) string {
	var b strings.Builder
	for each := range e.All() {
		for _, text := range []string{each.Text, each.Description} {
			if text != "" && each.Package == pkg && !each.IsField() {
				b.WriteString(text + "\n")
			}
		}
	}
	return b.String()
}
