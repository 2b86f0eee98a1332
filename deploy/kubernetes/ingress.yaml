# Lets deliveries in, and nothing else. Allow bodies of 25 MiB in your ingress controller.
apiVersion: v1
kind: Service
metadata:
  name: mergebot
spec:
  selector: {app.kubernetes.io/name: mergebot}
  ports:
    - {name: http, port: 80, targetPort: http}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: mergebot
spec:
  tls:
    - hosts: [mergebot.example.com]
      secretName: mergebot-tls
  rules:
    - host: mergebot.example.com
      http:
        paths:
          - path: /webhook
            pathType: Exact
            backend:
              service:
                name: mergebot
                port: {name: http}
