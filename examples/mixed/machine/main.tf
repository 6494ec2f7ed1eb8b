variable "name" {
  type        = string
  description = "The folder to make under /tmp, which stands in for a machine."
}

resource "terraform_data" "machine" {
  input = "/tmp/${basename(var.name)}"

  provisioner "local-exec" {
    command     = "mkdir \"$FOLDER\""
    environment = { FOLDER = self.input }
  }

  # This fails unless the later grains have cleaned up first.
  provisioner "local-exec" {
    when        = destroy
    command     = "rmdir \"$FOLDER\""
    environment = { FOLDER = self.input }
  }
}

output "address" {
  value = "127.0.0.1"
}

output "folder" {
  value = terraform_data.machine.output
}
