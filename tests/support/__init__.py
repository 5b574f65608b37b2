"""What the system tests stand on: disposable real servers, a faulty network, and C hosts."""
