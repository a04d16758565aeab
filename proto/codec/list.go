package codec

import (
	"runtime"
	"sync"
	"sync/atomic"

	"google.golang.org/protobuf/reflect/protoreflect"
)

// list takes a lone item for a list of one.
func (d *decoder) list(v *Value, out protoreflect.List, fd protoreflect.FieldDescriptor) {
	items := v.Items
	if v.Shape != List {
		items = []Value{*v}
	}
	if values := readSoundList(items, out, fd); values != nil {
		for _, value := range values {
			out.Append(value)
		}
		return
	}
	for i := 0; i < len(items) && !d.full(); i++ {
		d.enter(step{index: i})
		value, _ := d.single(&items[i], fd, out.NewElement())
		out.Append(value)
		d.leave()
	}
}

// leastPart is how many items are worth a core of their own.
const leastPart = 1000

// readSoundList reads a long list on all cores. It returns nil for a short one, and for one with a mistake: those are
// found in order, so that the cores have no bearing on which are told.
func readSoundList(items []Value, out protoreflect.List, fd protoreflect.FieldDescriptor) []protoreflect.Value {
	if len(items) < 2*leastPart {
		return nil
	}
	values := make([]protoreflect.Value, len(items))
	parts := min(len(items)/leastPart, runtime.GOMAXPROCS(0))
	var unsound atomic.Bool
	var group sync.WaitGroup
	for part := range parts {
		group.Go(func() {
			var d decoder
			for i := part * len(items) / parts; i < (part+1)*len(items)/parts && !unsound.Load(); i++ {
				values[i], _ = d.single(&items[i], fd, out.NewElement())
				if len(d.mistakes) > 0 {
					unsound.Store(true)
				}
			}
		})
	}
	group.Wait()
	if unsound.Load() {
		return nil
	}
	return values
}
