// Usage: scenarios NAME, with $IDGEN_CONFIG set. It is built inside a copy of examples/go.
package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"

	"orders/idgen"
)

var input = bufio.NewScanner(os.Stdin)

// pause tells the test how far we are, once it asks, and waits until it asks for more.
func pause(word string) {
	fmt.Println(word)
	input.Scan()
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Panic(err)
	}
	return value
}

func equal[T comparable](got, wanted T) {
	if got != wanted {
		log.Panicf("wanted %v, got %v", wanted, got)
	}
}

func errorOf[T any](_ T, err error) error { return err }

func fails(err error, status idgen.Status, cause string) {
	if !errors.Is(err, status) || !strings.Contains(err.Error(), cause) {
		log.Panicf("wanted %v and %q, got %v", status, cause, err)
	}
}

// start runs work in count goroutines.
func start(count int, work func(number int)) *sync.WaitGroup {
	var running sync.WaitGroup
	running.Add(count)
	for number := 0; number < count; number++ {
		go func(number int) {
			defer running.Done()
			work(number)
		}(number)
	}
	return &running
}

func drawEither(ids *idgen.Generator, name string, number int) (string, error) {
	if number%2 == 0 {
		return ids.NextText(name)
	}
	id, err := ids.Next(name)
	return fmt.Sprint(id), err
}

func drawDistinct(ids *idgen.Generator, count int, beforeDraw func()) *sync.WaitGroup {
	var seen sync.Map
	return start(count, func(number int) {
		beforeDraw()
		_, repeated := seen.LoadOrStore(must(drawEither(ids, "orders", number)), true)
		equal(repeated, false)
	})
}

var scenarios = map[string]func(ids *idgen.Generator){
	"values": func(ids *idgen.Generator) {
		equal(must(ids.Next("订单😀")), 1)
		equal(must(ids.NextText("订单😀")), "2")
		equal(must(ids.NextText("label")), "订单🙂-000001")
		equal(must(ids.NextText("long")), strings.Repeat("x", 117)+"🙂000001")
		var sent, received struct {
			Order int64 `json:"order,string"`
		}
		sent.Order = must(ids.Next("last"))
		text := must(json.Marshal(sent))
		equal(string(text), `{"order":"9223372036854775807"}`)
		must(0, json.Unmarshal(text, &received))
		equal(received, sent)
		fails(errorOf(ids.Next("last")), idgen.ErrExhausted, "last")
	},
	"bad-text": func(ids *idgen.Generator) {
		for number := 0; number < 2; number++ {
			fails(errorOf(drawEither(ids, "orders\x00eu", number)), idgen.ErrInvalid, "name contains a NUL")
			fails(errorOf(drawEither(ids, "orders\xed\xa0\x80", number)), idgen.ErrInvalid, "UTF-8")
			fails(errorOf(drawEither(ids, "", number)), idgen.ErrInvalid, "not 0")
		}
		fails(errorOf(idgen.Open("file:ids\x00 step=5")), idgen.ErrInvalid, "config contains a NUL")
		equal(must(ids.Next("orders")), 1)
	},
	"own-errors": func(ids *idgen.Generator) {
		// Each collection stops every goroutine, and many then go on on another thread.
		var finished atomic.Bool
		collecting := start(1, func(int) {
			for !finished.Load() {
				runtime.GC()
			}
		})
		start(64, func(number int) {
			for round := 0; round < 20; round++ {
				word := fmt.Sprintf("word%dx%dx", number, round)
				fails(errorOf(drawEither(ids, word, round)), idgen.ErrUnknownSequence, word)
				fails(errorOf(idgen.Open("store=file:ids "+word+"=1")), idgen.ErrConfig, word)
			}
		}).Wait()
		finished.Store(true)
		collecting.Wait()
	},
	"crowd": func(ids *idgen.Generator) {
		const count = 12000 // more than Go allows threads
		input.Scan()
		pause("opened")
		var started sync.WaitGroup
		started.Add(count)
		drawing := drawDistinct(ids, count, started.Done)
		started.Wait()
		pause("waiting")
		drawing.Wait()
		threads, _ := runtime.ThreadCreateProfile(nil)
		equal(threads < 2000, true)
	},
	"outage": func(ids *idgen.Generator) {
		input.Scan()
		pause("opened")
		fails(errorOf(ids.NextText("orders")), idgen.ErrUnavailable, "127.0.0.1")
	},
	"close-while-waiting": func(ids *idgen.Generator) {
		input.Scan()
		pause("opened")
		drawing := start(50, func(number int) {
			fails(errorOf(drawEither(ids, "orders", number)), idgen.ErrClosed, "closed")
		})
		pause("waiting")
		start(4, func(int) { ids.Close() }).Wait()
		drawing.Wait()
		fails(errorOf(ids.Next("orders")), idgen.ErrClosed, "closed")
	},
	"close-while-drawing": func(*idgen.Generator) {
		for round := 0; round < 30; round++ {
			ids := must(idgen.Open(os.Getenv("IDGEN_CONFIG")))
			start(8, func(number int) {
				var err error
				for drawn := 0; err == nil; drawn++ {
					if _, err = drawEither(ids, "orders", number); drawn == 100 {
						ids.Close()
					}
				}
				fails(err, idgen.ErrClosed, "closed")
			}).Wait()
		}
	},
}

func main() {
	ids := must(idgen.Open(os.Getenv("IDGEN_CONFIG")))
	scenarios[os.Args[1]](ids)
	ids.Close()
	fmt.Println("done")
}
