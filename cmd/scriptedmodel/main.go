// Command scriptedmodel writes the tiny models that the tests run on real
// servers, so that Signalbox can also be tried by hand with no download.
package main

import (
	"flag"
	"log"

	"signalbox/cmd/internal/scripted"
)

func main() {
	dir := flag.String("out", "models", "directory to write to")
	flag.Parse()
	log.SetFlags(0)
	if err := scripted.Write(*dir, scripted.All()...); err != nil {
		log.Fatal(err)
	}
}
