package main

import (
	"fmt"
	"log"
	"os"

	"orders/idgen"
)

func main() {
	ids, err := idgen.Open(os.Getenv("IDGEN_CONFIG"))
	if err != nil {
		log.Fatal(err)
	}
	defer ids.Close()

	order, err := ids.Next("orders")
	if err != nil {
		log.Fatal(err)
	}
	invoice, err := ids.NextText("invoices")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(order, invoice) // 1 INV-000001
}
