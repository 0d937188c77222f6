// Workgroup i takes the cosine of element i. cosf has no body, so it becomes an import.
stream.executable private @library {
  stream.executable.export public @cosines workgroups() -> (index, index, index) {
    %one = arith.constant 1 : index
    %four = arith.constant 4 : index
    stream.return %four, %one, %one : index, index, index
  }
  builtin.module {
    func.func private @cosf(f32) -> f32

    func.func @cosines(%in: !stream.binding, %out: !stream.binding) {
      %zero = arith.constant 0 : index
      %angles = stream.binding.subspan %in[%zero] : !stream.binding -> memref<4xf32>
      %results = stream.binding.subspan %out[%zero] : !stream.binding -> memref<4xf32>
      %i = stream.dispatch.workgroup.id[0] : index
      %angle = memref.load %angles[%i] : memref<4xf32>
      %cosine = func.call @cosf(%angle) : (f32) -> f32
      memref.store %cosine, %results[%i] : memref<4xf32>
      return
    }
  }
}

func.func @main(%angles: tensor<4xf32>) -> tensor<4xf32> {
  %results = flow.dispatch @library::@cosines(%angles) : (tensor<4xf32>) -> tensor<4xf32>
  return %results : tensor<4xf32>
}
