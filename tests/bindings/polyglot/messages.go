// Usage: messages CONFIG, where the config has create=false.
// Many goroutines fail at once, each for a cause of its own, and each must be told its own cause.
package main

// #cgo LDFLAGS: -lidgen
// #include <idgen.h>
// #include <stdlib.h>
import "C"

import (
	"fmt"
	"log"
	"os"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"unsafe"
)

const goroutines, rounds = 64, 5

var ownMessages atomic.Int64

// expect makes a call, and checks its status and that its message names the cause.
func expect(wanted C.idgen_status, cause string, call func(message **C.char) C.idgen_status) {
	var message *C.char
	status := call(&message)
	defer C.idgen_string_free(message)
	// Lets other goroutines fail on this thread, and moves this one to another.
	runtime.Gosched()
	text := C.GoString(message)
	if status != wanted || (message == nil) != (status == C.IDGEN_OK) || !strings.Contains(text, cause) {
		log.Fatalf("wanted %d and %q, got %d and %q", wanted, cause, status, text)
	}
	if message != nil {
		ownMessages.Add(1)
	}
}

func failInEachCall(g *C.idgen_t, orders *C.idgen_seq_t, number C.int64_t) {
	word := fmt.Sprint("word", number)
	name, config := C.CString(word), C.CString("store=file:ids "+word+"=1")
	defer C.free(unsafe.Pointer(name))
	defer C.free(unsafe.Pointer(config))
	var id C.int64_t
	var none *C.idgen_t
	expect(C.IDGEN_CONFIG, word, func(m **C.char) C.idgen_status { return C.idgen_init_msg(config, &none, m) })
	expect(C.IDGEN_UNKNOWN_SEQUENCE, word, func(m **C.char) C.idgen_status { return C.idgen_next_msg(g, name, &id, m) })
	expect(C.IDGEN_INVALID, fmt.Sprint(-number), func(m **C.char) C.idgen_status {
		return C.idgen_seq_reserve_msg(orders, -number, &id, m)
	})
	expect(C.IDGEN_INVALID, fmt.Sprint(-number), func(m **C.char) C.idgen_status {
		return C.idgen_seq_advance_msg(orders, -number, m)
	})
}

func main() {
	config := C.CString(os.Args[1])
	var g *C.idgen_t
	var orders *C.idgen_seq_t
	expect(C.IDGEN_OK, "", func(m **C.char) C.idgen_status { return C.idgen_init_msg(config, &g, m) })
	defer C.idgen_free(g)
	C.idgen_sequence(g, nil, &orders)
	expect(C.IDGEN_OK, "", func(m **C.char) C.idgen_status { return C.idgen_seq_advance_msg(orders, 0, m) })

	ids := make([]C.int64_t, goroutines*rounds)
	var running sync.WaitGroup
	for first := 0; first < len(ids); first += rounds {
		running.Add(1)
		go func(first int) {
			defer running.Done()
			for i := first; i < first+rounds; i++ {
				failInEachCall(g, orders, C.int64_t(1000+i))
				expect(C.IDGEN_OK, "", func(m **C.char) C.idgen_status { return C.idgen_next_msg(g, nil, &ids[i], m) })
			}
		}(first)
	}
	running.Wait()
	distinct := map[C.int64_t]bool{}
	for _, id := range ids {
		distinct[id] = true
	}
	fmt.Println(ownMessages.Load(), "messages,", len(distinct), "IDs")
}
