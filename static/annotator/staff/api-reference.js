const domNode = document.getElementById("reference");
// No validator: it would send the schema's address to swagger.io.
SwaggerUIBundle({ domNode, url: domNode.dataset.schema, deepLinking: true, validatorUrl: null, defaultModelsExpandDepth: 0 });
