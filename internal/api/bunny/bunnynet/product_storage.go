package bunnynet

import "github.com/bunnysim/bunnysim/internal/api"

func storageProduct() product {
	return product{

		mount: func(s *site) (api.Hooks, error) {
			_ = s
			return api.Hooks{}, nil
		},
	}
}
