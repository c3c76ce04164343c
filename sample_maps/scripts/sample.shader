textures/sample/sky
{
	qer_editorimage textures/sample/clouds.png
	surfaceparm sky
	surfaceparm noimpact
	surfaceparm nolightmap
	q3map_sun 1 0.95 0.85 140 60 55
	skyparms - 512 -
	{
		map textures/sample/clouds.png
		tcMod scale 4 4
		tcMod scroll 0.01 0.004
	}
}

textures/sample/water
{
	surfaceparm nonsolid
	surfaceparm trans
	surfaceparm water
	cull none
	{
		map textures/sample/water.png
		blendFunc blend
		alphaGen const 0.75
		tcMod scroll 0.03 0.02
	}
}

textures/sample/glass
{
	surfaceparm trans
	surfaceparm nolightmap
	{
		map textures/sample/glass.png
		blendFunc blend
	}
}

textures/sample/lamp
{
	surfaceparm nolightmap
	q3map_surfacelight 2000
	{
		map textures/sample/lamp.png
	}
}
