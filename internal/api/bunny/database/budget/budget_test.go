package budget_test

import (
	"context"
	"testing"
	"testing/synctest"

	"github.com/bunnysim/bunnysim/internal/api/bunny/database/budget"
)

const mb = 1 << 20

func TestLastQuarterIsForSmallShares(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := budget.New(32 * mb)
		large := b.Share()
		if !large.Grow(24*mb) || large.Grow(24*mb+1) {
			t.Fatalf("a large share stops at %d", b.Used())
		}
		if first, second := b.Share(), b.Share(); !first.Grow(4*mb) || !second.Grow(4*mb) || b.Share().Grow(1) {
			t.Errorf("small shares stop at %d", b.Used())
		}
	})
}

func TestRefusedSharesMemoryGoesToTheOthers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := budget.New(32 * mb)
		first, second := b.Share(), b.Share()
		if !first.Grow(12*mb) || !second.Grow(12*mb) || first.Grow(13*mb) {
			t.Fatalf("%d bytes are used", b.Used())
		}
		grown := make(chan bool)
		go func() { grown <- second.Grow(24 * mb) }()
		synctest.Wait()
		first.Release()
		if !<-grown {
			t.Error("both were refused")
		}
	})
}

func TestNewWorkWaitsWhileHalfIsUsed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := budget.New(32 * mb)
		running := b.Share()
		running.Set(16 * mb)
		ctx, cancel := context.WithCancel(t.Context())
		admitted := make(chan bool)
		go func() { admitted <- b.Share().Wait(ctx, mb) }()
		go func() { admitted <- b.Share().Wait(t.Context(), mb) }()
		synctest.Wait()
		if cancel(); <-admitted {
			t.Fatal("one was let in at once")
		}
		if running.Release(); !<-admitted || b.Used() != mb {
			t.Errorf("%d bytes are used", b.Used())
		}
	})
}
