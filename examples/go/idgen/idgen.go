// Package idgen hands out unique IDs through libidgen. Copy this folder into your module.
package idgen

// #cgo pkg-config: idgen
// #include <idgen.h>
import "C"

import (
	"fmt"
	"runtime"
	"strings"
	"sync"
	"unsafe"
)

// A Status is a kind of failure. Test for one with errors.Is; idgen.h lists them all.
type Status int

const (
	ErrInvalid         Status = C.IDGEN_INVALID
	ErrConfig          Status = C.IDGEN_CONFIG
	ErrUnavailable     Status = C.IDGEN_UNAVAILABLE
	ErrExhausted       Status = C.IDGEN_EXHAUSTED
	ErrClosed          Status = C.IDGEN_CLOSED
	ErrUnknownSequence Status = C.IDGEN_UNKNOWN_SEQUENCE
)

func (s Status) Error() string { return fmt.Sprint("idgen status ", int(s)) }

// A call that waits for the store holds a thread, and Go ends a program that has 10,000 of them.
const maxCalls = 1000

// A Generator is safe to share among goroutines.
type Generator struct {
	handle  *C.idgen_t   // nil once freed
	inUse   sync.RWMutex // keeps Close from freeing the handle under a draw
	calls   chan struct{}
	closing sync.Once
}

// Open connects to the stores of a config, such as "file:./ids".
func Open(config string) (*Generator, error) {
	var handle *C.idgen_t
	err := call("config", config, func(config *C.char) C.idgen_status { return C.idgen_init(config, &handle) })
	if err != nil {
		return nil, err
	}
	return &Generator{handle: handle, calls: make(chan struct{}, maxCalls)}, nil
}

// Next returns the next ID of the named sequence.
func (g *Generator) Next(name string) (int64, error) {
	var id C.int64_t
	err := g.draw(name, func(name *C.char) C.idgen_status { return C.idgen_next(g.handle, name, &id) })
	return int64(id), err
}

// NextText returns the next ID in the sequence's format, or in decimal if it has none.
func (g *Generator) NextText(name string) (string, error) {
	var text [C.IDGEN_MAX_TEXT]C.char
	err := g.draw(name, func(name *C.char) C.idgen_status {
		return C.idgen_next_text(g.handle, name, &text[0], C.IDGEN_MAX_TEXT)
	})
	return C.GoString(&text[0]), err
}

// Close makes waiting and later draws fail with ErrClosed, and frees the generator.
func (g *Generator) Close() {
	g.closing.Do(func() {
		C.idgen_close(g.handle) // wakes the draws that hold inUse
		g.inUse.Lock()
		defer g.inUse.Unlock()
		C.idgen_free(g.handle)
		g.handle = nil
	})
}

func (g *Generator) draw(name string, native func(*C.char) C.idgen_status) error {
	g.calls <- struct{}{}
	defer func() { <-g.calls }()
	g.inUse.RLock()
	defer g.inUse.RUnlock()
	if g.handle == nil {
		return fmt.Errorf("%w: the generator is closed", ErrClosed)
	}
	return call("name", name, native)
}

// call passes text to a function of the library, and turns its failure into an error.
func call(what, text string, native func(*C.char) C.idgen_status) error {
	if strings.ContainsRune(text, 0) {
		return fmt.Errorf("%w: the %s contains a NUL", ErrInvalid, what) // C would cut it short there
	}
	terminated := append([]byte(text), 0)
	// The message belongs to the thread, and a goroutine may otherwise change threads at any point.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if status := native((*C.char)(unsafe.Pointer(&terminated[0]))); status != C.IDGEN_OK {
		return fmt.Errorf("%w: %s", Status(status), C.GoString(C.idgen_last_error()))
	}
	return nil
}
