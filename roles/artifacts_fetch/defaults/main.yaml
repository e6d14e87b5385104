# One value, a list, or values joined by commas. kubernetes_version takes the same forms here.
architectures: amd64
